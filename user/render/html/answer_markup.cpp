// The top of the page: the kernel's share, its causes, the findings and the warnings.
#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "render/html/page.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

constexpr size_t kRowsWithoutScript = 20;
constexpr size_t kLongestFailedCommand = 4096;

std::string heading_of(const Page& page) {
  const Meta& meta = page.answer.recipes.meta;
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

std::string share_of(const Named& total) {
  if (total.table.size == 0) return "<p class=\"share\">No process was recorded, or passes the filter.</p>\n";
  const auto cpu = total.number("cpu_s");
  if (!cpu) return "<p class=\"share\">No CPU time was measured.</p>\n";
  // If only some recordings were timed, their kernel time is no share of all the CPU time.
  const bool timed =
      std::ranges::all_of(total.table.meta.recordings, &Measures::has_seconds_by_cause, &Run::measured) &&
      total.number("kernel_s");
  const char* key = timed ? "kernel_s" : "system_s";
  const std::string doubt =
      !timed ? ", by its own ticks. Seconds by cause need BPF at --detail full or sampled."
      : total.number("kernel_error_s") ? ", give or take " + total.shown("kernel_error_s")
                                       : "";
  return fmt::format(
      "<p class=\"share\"><strong>{}</strong> of the CPU time went to the kernel: {} of {}{}</p>\n",
      human_share(total.number(key).value_or(0), *cpu), total.shown(key), total.shown("cpu_s"), doubt);
}

std::string causes_of(const Named& total) {
  const auto kernel = total.number("kernel_s");
  if (!kernel || *kernel <= 0) return "";
  auto causes = kCauses;
  const auto seconds = [&](const CauseInfo& cause) { return total.number(cause.key).value_or(0); };
  std::ranges::stable_sort(causes, std::greater(), seconds);
  std::string bar, list;
  for (const CauseInfo& cause : causes) {
    bar += fmt::format(R"(<span class="{}" style="flex-grow:{:.4f}"></span>)", cause.key,
                       seconds(cause) / *kernel);
    list += fmt::format(R"(<li><span class="swatch {}"></span>{} <b>{}</b></li>)", cause.key, cause.label,
                        total.shown(cause.key));
  }
  return fmt::format("<div class=\"causes\" aria-hidden=\"true\">{}</div>\n<ul class=\"key\">{}</ul>\n", bar,
                     list);
}

std::string findings_of(const Table& findings) {
  std::string markup;
  bool any = false;
  for (size_t index = 0; index < findings.size; ++index) {
    const Named finding{findings, findings.row(index)};
    const bool worth = finding.shown("worth_fixing") == "yes";
    any |= worth;
    markup += fmt::format(
        "<details{}><summary><b>{}</b> {}{}</summary><p>{}</p>{}</details>\n", worth ? " open" : "",
        escaped(finding.shown("name")), finding.number("cost_s") ? "cost " + finding.shown("cost_s") : "",
        worth ? "; <em>worth fixing</em>, which saves up to " + finding.shown("saving_max_s") : "",
        escaped(finding.shown("evidence")),
        finding.shown("fix") == "-" ? "" : "<p><b>Fix:</b> " + escaped(finding.shown("fix")) + "</p>");
  }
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

std::string answer_markup(const Page& page) {
  const Answer& answer = page.answer;
  const Named total{answer.recipes, answer.recipes.sum_from(0)};
  std::string lines, warnings;
  const std::string causes = causes_of(total);
  for (const auto& [label, text] : lines_of(answer)) {
    if (label != "Kernel" || causes.empty())
      lines += fmt::format("<dt>{}</dt><dd>{}</dd>\n", label, escaped(text));
  }
  if (const auto failure = failure_text(answer.recipes.meta)) {
    warnings += fmt::format("<p class=\"warning\"><b>Failed:</b> {}<br><code>{}</code></p>\n",
                            escaped(failure->what), escaped(elide(failure->command, kLongestFailedCommand)));
  }
  for (const Warning& warning : answer.recipes.meta.warnings)
    warnings += fmt::format("<p class=\"warning\"><b>Warning:</b> {}</p>\n", escaped(warning_text(warning)));
  return fmt::format(
      "{}{}<div class=\"halves\"><section>\n{}{}<dl>\n{}</dl></section><section>\n{}</section></div>\n"
      "<noscript><p>The timeline and the other tables need JavaScript.</p>\n{}</noscript>\n",
      heading_of(page), warnings, share_of(total), causes, lines, findings_of(answer.findings),
      plain_table(answer.recipes));
}

}  // namespace ktrace::render
