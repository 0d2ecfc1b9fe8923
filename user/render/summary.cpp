#include "render/summary.h"

#include <fmt/format.h>

#include <algorithm>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "render/findings.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

constexpr size_t kMaxRows = 6, kMinRows = 2;
constexpr size_t kScreenLines = 23;  // Of 24, so that the prompt fits too.
constexpr size_t kFindings = 3;
constexpr size_t kFailedCommandLines = 3;
constexpr size_t kLabelWidth = 12, kNameWidth = 24;
constexpr size_t kUsualWidth = 100;

// The lines of the first few findings that are worth fixing.
std::vector<std::string> finding_lines(const Findings& findings, size_t width) {
  std::vector<std::string> lines;
  size_t shown = 0;
  for (const Finding& finding : findings.list) {
    if (!finding.worth_fixing || ++shown > kFindings) continue;
    const std::string text =
        fmt::format("{}, up to {}: {}", finding.name, human_seconds(finding.saving_max_s.value_or(0)),
                    printable(finding.summary));
    std::ranges::move(wrapped(text, width), std::back_inserter(lines));
  }
  return lines;
}

}  // namespace

void write_summary(std::ostream& out, const Summary& summary, const Style& style) {
  const Meta& meta = summary.overview.meta();
  const Run& run = meta.recordings.at(0);
  Style narrow = style;
  if (narrow.width == 0) narrow.width = kUsualWidth;
  const size_t room = std::max<size_t>(narrow.width, 40) - kLabelWidth;
  std::vector<std::string> above = {"", paint(style, Ink::bold, "ktrace: " + headline(run)), ""},
                           below = {""};
  const auto add = [&](std::vector<std::string>& lines, std::string_view label,
                       const std::vector<std::string>& texts, bool alarming = false) {
    for (const std::string& text : texts) {
      lines.push_back("  " + paint(style, Ink::bold, fmt::format("{:<10}", std::exchange(label, ""))) +
                      (alarming ? paint(style, Ink::yellow, text) : text));
    }
  };
  if (const auto failure = failure_text(meta)) {
    add(above, "Failed", wrapped(failure->what, room), true);
    // Not wrapped, so that it can be pasted.
    if (!failure->command.empty())
      add(above, "", {elide(printable(failure->command), kFailedCommandLines * room)});
  }
  for (const auto& [label, text] : lines_of(summary.overview, kNameWidth))
    add(above, label, wrapped(text, room));
  above.emplace_back();

  std::vector<std::string> found = finding_lines(summary.overview.findings, room);
  const bool to_fix = !found.empty();
  if (const std::string unchecked = unchecked_text(summary.overview.findings); !unchecked.empty())
    std::ranges::move(wrapped(unchecked, room), std::back_inserter(found));
  if (found.empty()) found.emplace_back("nothing worth fixing");
  add(below, "Findings", found);
  for (const Warning& warning : meta.warnings)
    add(below, "Warning", wrapped(printable(warning_text(warning)), room), true);
  const std::string path = printable(summary.file);
  const std::string state =
      fmt::format("({}, detail {}): {}", name_of(run.source), name_of(run.detail), state_of(meta));
  const bool fits = display_width(path) + state.size() < room;
  add(below, "Recorded", fits ? std::vector{path + " " + state} : std::vector{path, state});
  const std::string file = summary.file.starts_with('-') ? "./" + summary.file : summary.file;
  const std::string argument = summary.default_file ? "" : " " + printable(shell_word(file));
  const char* view = summary.overview.compiles.invocations > 0 ? "compile" : "process";
  std::vector<std::string> next = {to_fix ? "ktrace findings" + argument
                                          : fmt::format("ktrace report{} --by {}", argument, view)};
  if (const std::string trials = try_command(summary.overview.findings, summary.sudo); !trials.empty())
    next.push_back(printable(trials));
  add(below, "Next", next);

  // The table gives way to findings and warnings. Its heading and the sum of the rest take a line each.
  const size_t left = kScreenLines - std::min(above.size() + below.size() + 2, kScreenLines);
  for (const std::string& line : above) out << line << '\n';
  write_grid(out, grid_of(summary.ranked, {.top = std::clamp(left, kMinRows, kMaxRows)}), narrow, "  ");
  for (const std::string& line : below) out << line << '\n';
}

}  // namespace ktrace::render
