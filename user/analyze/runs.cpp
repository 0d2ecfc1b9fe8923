#include "analyze/runs.h"

#include "store/reader.h"

namespace ktrace::analyze {

Table runs_table(const std::vector<std::string>& paths) {
  static constexpr auto kRunColumns =
      std::to_array<Column>({{.key = "name", .brief = true, .heading = "recording"},
                             {"start", Unit::text, true},
                             {"command", Unit::text, true},
                             {"wall_s", Unit::seconds, true},
                             {"exit_code", Unit::id, true},
                             {"signal", Unit::id, true}});
  Meta meta;
  std::vector<Row> rows;
  for (const std::string& path : paths) {
    try {
      const Run run = store::open_reader(path)->run();
      rows.push_back({path, utc_text(run.start), run.command, to_seconds(run.wall),
                      exit_code_of(run.wait_status), signal_of(run.wait_status)});
    } catch (const Error& error) {
      meta.warnings.push_back({Warning::Kind::unreadable, {}, {error.what()}});
    }
  }
  Table table = table_in_order("runs", std::move(meta), kRunColumns, std::move(rows));
  if (paths.empty())
    table.legend = "No build has been recorded in this directory. Record one with: ktrace -- make";
  return table;
}

}  // namespace ktrace::analyze
