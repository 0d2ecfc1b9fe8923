// The top of the page: the kernel's share, its causes, the findings and the warnings.
#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "render/findings.h"
#include "render/html/page.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

constexpr size_t kRowsWithoutScript = 20;
constexpr size_t kLongestFailedCommand = 4096;

std::string heading_of(const Page& page) {
  const Meta& meta = page.overview.meta();
  if (meta.recordings.empty()) return "<h1>Nothing was recorded in that period</h1>\n";
  const Run& run = meta.recordings.front();
  const bool one_command = meta.recordings.size() == 1 && !run.is_live();
  const std::string what = one_command ? headline(run)
                                       : counted(static_cast<int64_t>(meta.recordings.size()), "recording") +
                                             ", over " + human_seconds(meta.wall_s);
  const std::string details = fmt::format(
      "{}{}, Linux {}, {} ({}, detail {}): {}.{}", one_command ? "" : "The first is of ", run.host,
      run.kernel, utc_text(run.start), name_of(run.source), name_of(run.detail), state_of(meta),
      page.filtered ? " A filter chose part of it; the findings and the cores are of the whole." : "");
  return fmt::format("<h1>{}</h1>\n<p class=\"note\">{}</p>\n", escaped(what), escaped(details));
}

std::string share_of(const Overview& overview) {
  if (overview.recipes.size == 0)
    return "<p class=\"share\">No process was recorded, or passes the filter.</p>\n";
  const auto cpu = as_number(overview.total(MetricId::cpu_s));
  if (!cpu) return "<p class=\"share\">No CPU time was measured.</p>\n";
  // If only some recordings were timed, their kernel time is no share of all the CPU time.
  const bool timed =
      std::ranges::all_of(overview.meta().recordings, &Measures::has_seconds_by_cause, &Run::measured) &&
      as_number(overview.total(MetricId::kernel_s));
  const MetricId kernel = timed ? MetricId::kernel_s : MetricId::system_s;
  const auto error = as_number(overview.total(MetricId::kernel_error_s));
  const std::string doubt = !timed
                                ? ", by its own ticks. Seconds by cause need BPF at --detail full or sampled."
                            : error ? ", give or take " + human_seconds(*error)
                                    : "";
  return fmt::format(
      "<p class=\"share\"><strong>{}</strong> of the CPU time went to the kernel: {} of {}{}</p>\n",
      human_share(as_number(overview.total(kernel)).value_or(0), *cpu), total_text(overview, kernel),
      human_seconds(*cpu), doubt);
}

std::string causes_of(const Overview& overview) {
  const auto kernel = as_number(overview.total(MetricId::kernel_s));
  if (!kernel || *kernel <= 0) return "";
  auto causes = kCauses;
  const auto seconds = [&](const CauseInfo& cause) {
    return as_number(overview.total(cause.metric)).value_or(0);
  };
  std::ranges::stable_sort(causes, std::greater(), seconds);
  std::string bar, list;
  for (const CauseInfo& cause : causes) {
    const std::string_view key = metric_of(cause.metric).column.key;
    bar += fmt::format(R"(<span class="{}" style="flex-grow:{:.4f}"></span>)", key, seconds(cause) / *kernel);
    list += fmt::format(R"(<li><span class="swatch {}"></span>{} <b>{}</b></li>)", key, cause.label,
                        total_text(overview, cause.metric));
  }
  return fmt::format("<div class=\"causes\" aria-hidden=\"true\">{}</div>\n<ul class=\"key\">{}</ul>\n", bar,
                     list);
}

std::string findings_of(const Findings& findings) {
  std::string markup;
  for (const Finding& finding : findings.list) {
    const bool worth = finding.worth_fixing;
    markup += fmt::format(
        "<details{}><summary><b>{}</b> {}{}</summary><p>{}</p>{}</details>\n", worth ? " open" : "",
        escaped(finding.name), finding.cost_s ? "cost " + human_seconds(*finding.cost_s) : "",
        worth
            ? "; <em>worth fixing</em>, which saves up to " + human_seconds(finding.saving_max_s.value_or(0))
            : "",
        escaped(finding.evidence),
        finding.fix.empty() ? "" : "<p><b>Fix:</b> " + escaped(finding.fix) + "</p>");
  }
  const bool any = std::ranges::any_of(findings.list, &Finding::worth_fixing);
  const std::string unchecked = unchecked_text(findings);
  if (!unchecked.empty()) markup.insert(0, "<p>" + escaped(unchecked) + "</p>\n");
  return fmt::format("<h2>Findings</h2>\n{}{}",
                     any || !unchecked.empty() ? "" : "<p>Nothing is worth fixing.</p>\n", markup);
}

std::string plain_table(const Table& table) {
  const Grid grid = grid_of(table, {.top = kRowsWithoutScript, .total = true, .wide = true});
  std::string markup = "<table>\n";
  const auto add = [&](const Grid::Cells& cells, const char* tag) {
    markup += "<tr>";
    for (size_t at = 0; at < cells.size(); ++at)
      markup += fmt::format("<{0}{1}>{2}</{0}>", tag, at < grid.numbers ? "" : " class=\"text\"",
                            escaped(cells[at]));
    markup += "</tr>\n";
  };
  add(grid.header, "th");
  for (const auto* part : {&grid.rows, &grid.footer}) {
    for (const Grid::Cells& cells : *part) add(cells, "td");
  }
  return markup + "</table>\n";
}

}  // namespace

std::string overview_markup(const Page& page) {
  const Overview& overview = page.overview;
  std::string lines, warnings;
  const std::string causes = causes_of(overview);
  for (const auto& [label, text] : lines_of(overview, causes.empty()))
    lines += fmt::format("<dt>{}</dt><dd>{}</dd>\n", label, escaped(text));
  if (const auto failure = failure_text(overview.meta())) {
    warnings += fmt::format("<p class=\"warning\"><b>Failed:</b> {}<br><code>{}</code></p>\n",
                            escaped(failure->what), escaped(elide(failure->command, kLongestFailedCommand)));
  }
  for (const Warning& warning : overview.meta().warnings)
    warnings += fmt::format("<p class=\"warning\"><b>Warning:</b> {}</p>\n", escaped(warning_text(warning)));
  return fmt::format(
      "{}{}<div class=\"halves\"><section>\n{}{}<dl>\n{}</dl></section><section>\n{}</section></div>\n"
      "<noscript><p>The timeline and the other tables need JavaScript.</p>\n{}</noscript>\n",
      heading_of(page), warnings, share_of(overview), causes, lines, findings_of(overview.findings),
      plain_table(overview.recipes));
}

}  // namespace ktrace::render
