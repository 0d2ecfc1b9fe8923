#include <set>

#include "analyze/exports.h"
#include "analyze/meta.h"
#include "analyze/near_matches.h"
#include "analyze/timeline/timeline.h"
#include "analyze/views.h"
#include "cli/commands.h"
#include "render/perfetto.h"
#include "render/prometheus.h"
#include "render/render.h"
#include "render/warnings.h"
#include "store/catalog.h"

namespace ktrace::cli {
namespace {

Meta filtered_meta(const store::Recordings& recordings, const analyze::Query& query) {
  Meta meta = analyze::meta_of(recordings);
  std::ranges::move(analyze::unmatched_filters(recordings, query), std::back_inserter(meta.warnings));
  return meta;
}

Meta export_perfetto(const ExportArguments& arguments) {
  if (to_stdout(arguments.table) && isatty(STDOUT_FILENO) != 0)
    throw Error("a Perfetto trace is not text, so it is not written to a terminal", "add -o build.pftrace");
  Meta meta;
  const std::vector<Timeline> timelines = arguments.input.read([&](const store::Recordings& recordings) {
    meta = filtered_meta(recordings, arguments.query);
    return analyze::timelines_of(recordings, arguments.query);
  });
  write_output(arguments.table, FileAccess::owner,
               [&](std::ostream& out) { render::write_perfetto(out, timelines, meta); });
  return meta;
}

Meta export_prometheus(const ExportArguments& arguments) {
  analyze::Query query = arguments.query;
  query.view = "package";
  Meta meta;
  const PackageTotals package_totals = arguments.input.read(
      analyze::selection_for(query, arguments.input.period), [&](const store::Recordings& recordings) {
        meta = filtered_meta(recordings, query);
        return analyze::package_totals_of(recordings, query, arguments.most_labels);
      });
  write_output(arguments.table, FileAccess::anyone,
               [&](std::ostream& out) { render::write_prometheus(out, package_totals, meta, std::nullopt); });
  return meta;
}

void export_lines(const ExportArguments& arguments) {
  // Open every segment first, so that a bad file is met before any rows have been written.
  const store::Segments segments = store::open_segments(
      arguments.input.paths(), analyze::selection_for(arguments.query, arguments.input.period));
  for (const Warning& warning : segments.warnings) say("warning: " + render::warning_text(warning));
  std::set<std::string> printed;
  const FileAccess file_access = arguments.query.view == "process" ? FileAccess::owner : FileAccess::anyone;
  write_output(arguments.table, file_access, [&](std::ostream& out) {
    for (const store::SegmentHandle& segment : segments.files) {
      const Table table = analyze::flat_view(segment, arguments.query);
      render::write_json_lines(out, table);
      for (const Warning& warning : table.meta.warnings) {
        if (printed.insert(render::warning_text(warning)).second)
          say("warning: " + render::warning_text(warning));
      }
    }
  });
}

}  // namespace

int run_export(const ExportArguments& arguments) {
  const std::string& format = arguments.table.format;
  if (format.empty())
    throw Error("--format is required",
                "give perfetto, jsonl or prometheus, or -o with .pftrace, .jsonl or .prom");
  if (format == "jsonl") {
    export_lines(arguments);
    return 0;
  }
  if (arguments.query.view != analyze::Query().view)
    throw Error("--format " + format + " has no views to choose from",
                "leave out --by, or use --format jsonl");
  const Meta meta = format == "perfetto" ? export_perfetto(arguments) : export_prometheus(arguments);
  for (const Warning& warning : meta.warnings) say("warning: " + render::warning_text(warning));
  return 0;
}

}  // namespace ktrace::cli
