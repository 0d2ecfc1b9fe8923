#include "analyze/overview.h"
#include "analyze/sorting.h"
#include "analyze/timeline/timeline.h"
#include "analyze/timeline/views.h"
#include "analyze/views.h"
#include "base/text.h"
#include "base/units.h"
#include "cli/commands.h"
#include "render/html/page.h"
#include "store/catalog.h"

namespace ktrace::cli {
namespace {

constexpr size_t kMaxPageProcesses = 1'000'000;

render::Page page_of(const store::Recordings& recordings, const ReportArguments& arguments) {
  const analyze::Query& query = arguments.query;
  const auto view = [&](const std::string& name) {
    return analyze::Query{.view = name,
                          .recipe = query.recipe,
                          .package = query.package,
                          .depth = name == "tree" ? query.depth : std::nullopt,
                          .for_people = true};
  };
  const Totals totals = analyze::totals_of(recordings, query);
  if (std::max(totals.processes, totals.execs) > int64_t{kMaxPageProcesses}) {
    throw Error("a page holds at most " + counted(kMaxPageProcesses, "process", "processes"),
                "choose fewer with --package, --recipe, --since or --until");
  }
  std::string sort_key;
  if (!query.sort.empty()) {
    const Table sorted = analyze::report(recordings, query);
    sort_key = sorted.columns[analyze::sort_column(sorted, query.sort)].key;
  }

  const auto graphs = std::make_shared<analyze::GraphCache>();
  render::Page page{{},       analyze::timelines_of(recordings, query, graphs.get()),
                    {},       query.view,
                    sort_key, arguments.table.top};
  page.filtered = query.is_filtered();
  page.overview = analyze::overview_of(recordings, query, page.timelines, graphs.get());
  page.tables = {analyze::critical_path_table(page.timelines, {}, view("chain")),
                 analyze::idle_table(page.timelines, {}, view("idle"))};
  for (const char* name : {"syscall", "dir", "path"})
    page.tables.push_back(analyze::report(recordings, view(name)));
  for (const char* name : {"critical", "mapping", "file", "trigger", "tree"}) {
    if (name == query.view) page.tables.push_back(analyze::report(recordings, view(name), graphs));
  }
  return page;
}

void print_page(const ReportArguments& arguments) {
  if (to_stdout(arguments.table) && isatty(STDOUT_FILENO) != 0)
    throw Error("a page is not written to a terminal", "add -o build.html");
  check_table_output(arguments.table);
  const render::Page page = arguments.input.read(
      [&](const store::Recordings& recordings) { return page_of(recordings, arguments); });
  write_output(arguments.table, FileAccess::owner, [&](std::ostream& out) { render::write_page(out, page); });
}

}  // namespace

int run_report(const ReportArguments& arguments) {
  if (arguments.table.format == "html") {
    print_page(arguments);
  } else {
    analyze::Query query = arguments.query;
    query.for_people = has_word("text markdown", arguments.table.format) && query.sort.empty();
    const auto report = [&](const store::Recordings& recordings) {
      return analyze::report(recordings, query);
    };
    print_table(arguments.input.read(analyze::selection_for(query, arguments.input.period), report),
                arguments.table);
  }
  return 0;
}

}  // namespace ktrace::cli
