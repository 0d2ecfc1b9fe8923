#include "render/summary.h"

#include <fmt/core.h>

#include <utility>

#include "base/text.h"

namespace ktrace {
namespace {

constexpr size_t kRows = 6;
constexpr size_t kFindings = 3;
constexpr size_t kLabelWidth = 12;
constexpr size_t kUsualWidth = 100;

std::vector<std::string> finding_lines(const Table& findings, bool all_rules) {
  std::vector<std::string> lines;
  for (size_t index = 0; index < findings.size && lines.size() < kFindings; ++index) {
    const Named finding{findings, findings.row(index)};
    if (finding.shown("worth_fixing") != "yes") continue;
    const std::string evidence = finding.shown("evidence");
    lines.push_back(fmt::format("{}, up to {}: {}", finding.shown("name"), finding.shown("saving_max_s"),
                                evidence.substr(0, evidence.find(". "))));
  }
  if (lines.empty())
    lines.emplace_back(all_rules ? "nothing worth fixing"
                                 : "nothing worth fixing, but most rules need BPF at --detail full");
  return lines;
}

}  // namespace

void write_summary(std::ostream& out, const Summary& summary, const Style& style) {
  const Meta& meta = summary.answer.recipes.meta;
  const Run& run = meta.recordings.at(0);
  Style narrow = style;
  if (narrow.width == 0) narrow.width = kUsualWidth;
  const size_t room = std::max<size_t>(narrow.width, 40) - kLabelWidth;
  const auto lines = [&](std::string_view label, const std::vector<std::string>& texts,
                         bool alarming = false) {
    for (const std::string& text : texts) {
      out << "  " << paint(style, Ink::bold, fmt::format("{:<10}", std::exchange(label, "")))
          << (alarming ? paint(style, Ink::yellow, text) : text) << '\n';
    }
  };
  out << '\n' << paint(style, Ink::bold, "ktrace: " + headline(run)) << "\n\n";
  for (const auto& [label, text] : lines_of(summary.answer)) lines(label, wrapped(text, room));
  out << '\n';
  write_grid(out, grid_of(summary.ranked, {.top = kRows}), narrow, "  ");
  out << '\n';

  std::vector<std::string> found = finding_lines(summary.answer.findings, run.timed());
  const bool to_fix = !found[0].starts_with("nothing");
  for (std::string& line : found) line = elide(line, room);
  lines("Findings", found);
  for (const std::string& warning : meta.warnings) lines("Warning", wrapped(printable(warning), room), true);
  lines("Recorded", {fmt::format("{} ({}, detail {}): {}", printable(summary.file), run.source, run.detail,
                                 state_of(meta))});
  const std::string file = summary.file.starts_with('-') ? "./" + summary.file : summary.file;
  const std::string argument = summary.default_file ? "" : " " + printable(shell_word(file));
  const char* view = summary.answer.compiles.size > 0 ? "compile" : "process";
  lines("Next",
        {to_fix ? "ktrace findings" + argument : fmt::format("ktrace report{} --by {}", argument, view)});
}

}  // namespace ktrace
