#include "analyze/exports.h"
#include "cli/commands.h"
#include "render/prometheus.h"
#include "render/render.h"
#include "store/catalog.h"

namespace ktrace {

int run_export(const ExportArguments& arguments) {
  const Input& input = arguments.input;
  if (arguments.table.format == "prometheus") {
    const Recordings recordings = open_recordings(input.files, input.period);
    const Tally tally = tally_of(recordings, arguments.query, arguments.most_labels);
    write_output(arguments.table,
                 [&](std::ostream& out) { write_prometheus(out, tally, meta_of(recordings), std::nullopt); });
    return 0;
  }
  // A bad file is refused before half of the rest has been loaded somewhere.
  const std::vector<Shelved> segments = open_segments(input.files, input.period);
  write_output(arguments.table, [&](std::ostream& out) {
    for (const Shelved& segment : segments) write_json_lines(out, flat_view(segment, arguments.query));
  });
  return 0;
}

}  // namespace ktrace
