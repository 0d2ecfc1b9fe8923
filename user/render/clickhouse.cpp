#include "render/clickhouse.h"

#include <string>

#include "model/metrics.h"

namespace ktrace::render {
namespace {

// packaging/clickhouse/migrate reads the columns from this text: each is a line of a name and a type.
constexpr std::string_view kBeforeMetrics =
    R"(-- One row for each recipe of each segment, as `ktrace export --format jsonl` writes it. NULL is "not measured".
-- `ktrace generate clickhouse` prints this file. `migrate` brings an older table up to it.
CREATE TABLE IF NOT EXISTS ktrace_loaded
(
    recording String,
    revision UInt64,
    query String,
    row UInt32,
    host String,
    time DateTime('UTC'),
    source String,
    detail String,
    lost UInt64,
    complete UInt8,
    -- These two are of the whole segment, and stand in each of its rows: do not sum them over rows.
    recording_peak_memory_bytes Nullable(UInt64),
    recording_oom_kills Nullable(UInt64),

    package String,
    package_run Nullable(String),
    package_time Nullable(UInt32),
    package_exit_code Nullable(UInt8),
    package_signal Nullable(UInt8),
    package_partial Nullable(UInt8),
    dir Nullable(String),
    name String,
    named_by Nullable(String),
    after Nullable(String),
    after_edge Nullable(String),
    peak_memory_bytes Nullable(UInt64),
    exit_code Nullable(UInt8),
    signal Nullable(UInt8),

)";

constexpr std::string_view kAfterMetrics = R"(
)
ENGINE = ReplacingMergeTree()
PARTITION BY toYYYYMM(time)
ORDER BY (recording, revision, query, row);

-- Query this, not the table. It has each row once, however often it was loaded, and of a segment that was
-- loaded while it was still growing, only the latest state. Filtered exports and other views are left out.
CREATE VIEW IF NOT EXISTS ktrace_recipes AS
SELECT * FROM ktrace_loaded FINAL
WHERE query = 'recipe' AND (recording, revision) IN
    (SELECT recording, max(revision) FROM ktrace_loaded WHERE query = 'recipe' GROUP BY recording);
)";

std::string clickhouse_type(const Metric& metric) {
  const Unit unit = metric.column.unit;
  const std::string type = unit == Unit::id                             ? "UInt8"
                           : unit == Unit::count || unit == Unit::bytes ? "UInt64"
                                                                        : "Float64";
  // Any other column may come by a migration, and must then be NULL in the older rows, not 0.
  const bool in_every_row = metric.column.key == "processes" || metric.column.key == "execs";
  return in_every_row ? type : "Nullable(" + type + ")";
}

}  // namespace

void write_clickhouse_schema(std::ostream& out) {
  out << kBeforeMetrics;
  for (const Metric& metric : metrics())
    out << (&metric == metrics().data() ? "" : ",\n") << "    " << metric.column.key << ' '
        << clickhouse_type(metric);
  out << kAfterMetrics;
}

}  // namespace ktrace::render
