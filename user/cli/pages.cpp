#include "cli/pages.h"

#include "analyze/graph/why.h"
#include "analyze/meta.h"
#include "analyze/overview.h"
#include "analyze/sorting.h"
#include "analyze/timeline/timeline.h"
#include "analyze/timeline/views.h"
#include "analyze/views.h"
#include "base/units.h"
#include "render/html/page.h"

namespace ktrace::cli {
namespace {

constexpr int64_t kMaxPageProcesses = 1'000'000;

// The filter of `asked`, for another view. Only the view that was asked for has its order and depth.
analyze::Query query_for(const std::string& view, const analyze::Query& asked) {
  const bool same = view == asked.view;
  return {.view = view,
          .recipe = asked.recipe,
          .package = asked.package,
          .sort = same ? asked.sort : "",
          .depth = view == "tree" ? asked.depth : std::nullopt,
          .for_people = true};
}

void add_processes(render::Page& page, const store::Recordings& recordings, const analyze::Query& query) {
  const auto graphs = std::make_shared<analyze::GraphCache>();
  page.timelines = analyze::timelines_of(recordings, query, graphs.get());
  analyze::add_explanations(page.timelines, recordings, graphs);
  page.overview = analyze::overview_of(recordings, query, page.timelines, graphs.get());
  page.meta = page.overview->meta();
  page.tables = {analyze::critical_path_table(page.timelines, {}, query_for("chain", query)),
                 analyze::idle_table(page.timelines, {}, query_for("idle", query))};
  for (const char* view : {"syscall", "dir", "path", "critical", "mapping", "file", "trigger", "tree"})
    page.tables.push_back(analyze::report(recordings, query_for(view, query), graphs));
  if (recordings.size() == 1 && !recordings[0]->run().is_live())
    page.tables.push_back(analyze::plan(recordings, {}, *graphs));
}

render::Page page_of(const store::Recordings& recordings, const analyze::Query& query) {
  render::Page page{
      .meta = analyze::meta_of(recordings), .view = query.view, .filtered = query.is_filtered()};
  if (!query.sort.empty() || query.depth) {
    const Table asked = analyze::report(recordings, query);
    if (!query.sort.empty()) page.sort = asked.columns[analyze::sort_column(asked, query.sort)].key;
  }
  const Totals totals = analyze::totals_of(recordings, query);
  if (std::max(totals.processes, totals.execs) <= kMaxPageProcesses) {
    if (!recordings.empty()) add_processes(page, recordings, query);
  } else if (recordings.retention) {
    page.processes_left_out = std::max(totals.processes, totals.execs);
  } else {
    throw Error("a page holds at most " + counted(kMaxPageProcesses, "process", "processes"),
                "choose fewer with --package, --recipe, --since or --until");
  }
  return page;
}

// A live recorder's package runs outlast their processes, so they are read by themselves.
Table package_runs_of(const ReportArguments& arguments, const std::string& sort_key) {
  analyze::Query query = query_for("package", arguments.query);
  query.sort = "start";
  Table runs =
      arguments.input.read(analyze::selection_for(query, arguments.input.period),
                           [&](const store::Recordings& all) { return analyze::report(all, query); });
  for (Column& column : runs.columns) column.brief |= column.key == sort_key;
  return runs;
}

void print_page(const render::Page& page, const TableArguments& arguments) {
  write_output(arguments, FileAccess::owner, [&](std::ostream& out) { render::write_page(out, page); });
}

}  // namespace

void check_page_output(const TableArguments& arguments) {
  if (to_stdout(arguments) && isatty(STDOUT_FILENO) != 0)
    throw Error("a page is not written to a terminal", "add -o build.html");
  check_table_output(arguments);
}

void print_report_page(const ReportArguments& arguments) {
  check_page_output(arguments.table);
  render::Page page = arguments.input.read(
      [&](const store::Recordings& recordings) { return page_of(recordings, arguments.query); });
  page.top = arguments.table.top;
  if (page.meta.retention)
    page.tables.push_back(package_runs_of(arguments, page.view == "package" ? page.sort : ""));
  if (!page.sort.empty() && !render::page_sorts_by(page, page.view, page.sort))
    throw Error("the page has no column " + page.sort + " to sort by",
                "leave out --sort, or choose another --format");
  print_page(page, arguments.table);
}

void print_diff_page(const Table& diff, const TableArguments& arguments) {
  print_page({.meta = diff.meta, .tables = {diff}, .view = diff.view, .top = arguments.top}, arguments);
}

}  // namespace ktrace::cli
