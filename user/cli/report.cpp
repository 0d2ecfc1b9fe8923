#include "analyze/findings/findings.h"
#include "analyze/sorting.h"
#include "analyze/timeline/timeline.h"
#include "analyze/views.h"
#include "base/units.h"
#include "cli/commands.h"
#include "render/html/page.h"
#include "store/catalog.h"

namespace ktrace::cli {
namespace {

constexpr size_t kMaxPageProcesses = 1'000'000;

void print_page(const store::Recordings& recordings, const ReportArguments& arguments) {
  if (to_stdout(arguments.table) && isatty(STDOUT_FILENO) != 0)
    throw Error("a page is not written to a terminal", "add -o build.html");
  check_table_output(arguments.table);
  const analyze::Query& query = arguments.query;
  const auto view = [&](const std::string& name) {
    return analyze::Query{name, query.recipe, query.package};
  };
  const Table tools = analyze::report(recordings, view("tool"));
  const render::Named total{tools, tools.sum_from(0)};
  if (std::max(total.whole("processes"), total.whole("execs")) > int64_t{kMaxPageProcesses}) {
    throw Error("a page holds at most " + counted(kMaxPageProcesses, "process", "processes"),
                "choose fewer with --package, --recipe, --since or --until");
  }
  std::string sort_key;
  if (!query.sort.empty()) {
    const Table sorted = analyze::report(recordings, query);
    sort_key = sorted.columns[analyze::sort_column(sorted, query.sort)].key;
  }

  render::Page page{
      {}, analyze::timelines_of(recordings, query), {}, query.view, sort_key, arguments.table.top};
  page.filtered = query.is_filtered();
  page.answer = answer_of(recordings, query, page.timelines);
  page.tables = {analyze::chain_table(page.timelines, {}, view("chain")),
                 analyze::idle_table(page.timelines, {}, view("idle"))};
  for (const char* name : {"syscall", "dir", "path"})
    page.tables.push_back(analyze::report(recordings, view(name)));
  write_output(arguments.table, FileAccess::owner, [&](std::ostream& out) { render::write_page(out, page); });
}

}  // namespace

render::Answer answer_of(const store::Recordings& recordings, const analyze::Query& query,
                         const std::vector<Timeline>& timelines) {
  return {analyze::report(recordings, {"recipe", query.recipe, query.package}),
          analyze::report(recordings, {"compile", query.recipe, query.package}),
          analyze::findings(recordings), analyze::wall_in_brief(timelines)};
}

int run_report(const ReportArguments& arguments) {
  const store::Recordings recordings = arguments.input.open();
  if (arguments.table.format == "html") {
    print_page(recordings, arguments);
  } else {
    print_table(analyze::report(recordings, arguments.query), arguments.table);
  }
  return 0;
}

}  // namespace ktrace::cli
