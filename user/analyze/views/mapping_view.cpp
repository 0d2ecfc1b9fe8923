// The view whose rows are the mappings in which each tool had its page faults.
#include "analyze/meta.h"
#include "analyze/sorting.h"
#include "analyze/views.h"
#include "analyze/views/mapping_faults.h"

namespace ktrace::analyze {

Table by_mapping(const ViewInput& input) {
  Table table{"mapping",
              meta_of(input.recordings),
              {{"name", Unit::text, true},
               {"tool", Unit::text, true},
               {"faults", Unit::count, true},
               {"fault_s", Unit::seconds, true},
               {"samples", Unit::count}}};
  warn_unless_measured(input.recordings, Measure::mappings, table.meta);
  for (const auto& recording : input.recordings) {
    if (recording->run().measured.has(Measure::mappings) && recording->is_cut())
      table.meta.warnings.push_back({Warning::Kind::view_has_no_times});
  }
  std::vector<Row> rows;
  for (const auto& [mapping, tool, faults, seconds, samples] :
       faults_by_mapping(input.recordings, input.query))
    rows.push_back({mapping, tool, faults, to_value(seconds), samples});
  if (!rows.empty())
    table.legend = "Each tool's faults are divided among its mappings by a sample of about 1 in 64.";
  return table_of(std::move(table), std::move(rows), input.query);
}

}  // namespace ktrace::analyze
