#include "render/clickhouse.h"

#include <string>

#include "model/metrics.h"

namespace ktrace::render {
namespace {

constexpr std::string_view kBeforeMetrics =
    R"(-- One row for each recipe of each segment, as `ktrace export --format jsonl` writes it. NULL is "not measured".
-- `ktrace generate clickhouse` prints this file.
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

    package String,
    package_run Nullable(String),
    package_time Nullable(UInt32),
    package_exit_code Nullable(UInt8),
    package_signal Nullable(UInt8),
    package_partial Nullable(UInt8),
    dir Nullable(String),
    name String,
    named_by Nullable(String),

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
  const bool always_measured = metric.formula.op == Formula::Op::property;
  return always_measured ? type : "Nullable(" + type + ")";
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
