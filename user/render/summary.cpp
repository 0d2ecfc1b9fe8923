#include "render/summary.h"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"
#include "render/grid.h"

namespace ktrace {
namespace {

constexpr size_t kRows = 6;
constexpr size_t kFindings = 3;
constexpr size_t kLabelWidth = 12;
constexpr size_t kUsualWidth = 100;
constexpr size_t kCommandWidth = 44;

// Reads a row by key.
struct Named {
  const Table& table;
  Row row;

  [[nodiscard]] std::optional<double> number(std::string_view key) const {
    return as_number(row[table.column(key)]);
  }
  [[nodiscard]] int64_t whole(std::string_view key) const {
    return static_cast<int64_t>(number(key).value_or(0));
  }
  [[nodiscard]] bool is(std::string_view key, std::string_view text) const {
    return row[table.column(key)] == Value(std::string(text));
  }
  [[nodiscard]] std::string shown(std::string_view key) const {
    const size_t column = table.column(key);
    return human_value(row[column], table.columns[column].unit);
  }
};

std::string headline(const Run& run) {
  std::string ending = "was cut short";
  if (const auto code = as_number(exit_code_of(run.wait_status))) ending = fmt::format("exited {}", *code);
  if (const auto signal = as_number(signal_of(run.wait_status))) {
    const char* name = sigabbrev_np(static_cast<int>(*signal));
    ending = name != nullptr ? fmt::format("died of SIG{}", name) : fmt::format("died of signal {}", *signal);
  }
  return fmt::format("ktrace: {} {} after {}", elide(printable(shell_line(run.command)), kCommandWidth),
                     ending, human_seconds(to_seconds(run.wall)));
}

std::string cpu_line(const Named& total) {
  return fmt::format("{}: {} user, {} system ({})", total.shown("cpu_s"), total.shown("user_s"),
                     total.shown("system_s"),
                     human_share(total.number("system_s").value_or(0), total.number("cpu_s").value_or(0)));
}

// Empty if no cause was timed.
std::string kernel_line(const Named& total) {
  std::vector<std::pair<double, std::string>> causes;
  for (const CauseInfo& cause : kCauses) {
    if (const auto seconds = total.number(cause.key); seconds > 0)
      causes.emplace_back(*seconds, total.shown(cause.key) + " " + std::string(cause.label));
  }
  if (causes.empty()) return "";
  std::ranges::sort(causes, std::greater());
  std::string line = total.number("kernel_s") ? total.shown("kernel_s") : "partly timed";
  if (total.number("kernel_error_s")) line += " +/- " + total.shown("kernel_error_s");
  for (const auto& cause : causes) line += (&cause == &causes.front() ? ": " : ", ") + cause.second;
  if (const auto rest = total.number("unexplained_s")) {
    line += "; unexplained: " + human_seconds(*rest);
  }
  return line;
}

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

std::string work_line(const Named& total) {
  std::string line = counted(total.whole("processes"), "process", "processes");
  if (total.number("syscalls")) line += ", " + counted(total.whole("syscalls"), "system call");
  if (total.number("faults")) line += ", " + counted(total.whole("faults"), "page fault");
  return line;
}

std::string lookups_line(const Named& total) {
  if (!total.number("stat")) return "not measured";
  int64_t failed = 0;
  for (const char* key : {"stat_failed", "open_failed", "access_failed", "readlink_failed"})
    failed += total.whole(key);
  return fmt::format("{} stat, {} open, {} access, {} readlink; {} failed", total.shown("stat"),
                     total.shown("open"), total.shown("access"), total.shown("readlink"),
                     human_count(failed));
}

// Empty if nothing was compiled.
std::string compiles_line(const Table& compiles) {
  constexpr auto kKeys = std::to_array<std::string_view>({"stat", "stat_failed", "open", "open_failed"});
  std::array<std::vector<int64_t>, kKeys.size()> samples;
  int64_t count = 0;
  for (size_t index = 0; index < compiles.size; ++index) {
    const Named compile{compiles, compiles.row(index)};
    if (!compile.is("kind", "compile")) continue;
    ++count;
    for (size_t key = 0; key < kKeys.size() && compile.number("stat"); ++key) {
      samples.at(key).push_back(compile.whole(kKeys.at(key)));
    }
  }
  if (samples[0].empty()) return count == 0 ? "" : human_count(count);
  const auto median = [&](size_t key) { return human_count(median_of(samples.at(key))); };
  return fmt::format("{}, each with a median of {} stat ({} failed), {} open ({} failed)", human_count(count),
                     median(0), median(1), median(2), median(3));
}

}  // namespace

void write_summary(std::ostream& out, const Summary& summary, const Style& style) {
  const Meta& meta = summary.recipes.meta;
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
  const auto fact = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) lines(label, {text});
  };
  out << '\n' << paint(style, Ink::bold, headline(run)) << "\n\n";
  const Named total{summary.recipes, summary.recipes.sum_from(0)};
  if (total.number("cpu_s")) fact("CPU", cpu_line(total));
  if (const std::string line = kernel_line(total); !line.empty()) lines("Kernel", wrapped(line, room));
  fact("Work", work_line(total));
  fact("Lookups", lookups_line(total));
  fact("Compiles", compiles_line(summary.compiles));
  out << '\n';
  write_grid(out, grid_of(summary.ranked, {.top = kRows}), narrow, "  ");
  out << '\n';

  std::vector<std::string> found = finding_lines(summary.findings, run.timed());
  const bool to_fix = !found[0].starts_with("nothing");
  for (std::string& line : found) line = elide(line, room);
  lines("Findings", found);
  for (const std::string& warning : meta.warnings) lines("Warning", wrapped(printable(warning), room), true);
  const std::string cost =
      meta.overhead_s ? "; the probes cost about " + human_seconds(*meta.overhead_s) : "";
  const char* state = !meta.complete         ? "incomplete"
                      : run.source == "proc" ? "short processes are missed"
                                             : "nothing lost";
  fact("Recorded",
       fmt::format("{} ({}, detail {}): {}{}", printable(summary.file), run.source, run.detail, state, cost));
  const std::string file = summary.file.starts_with('-') ? "./" + summary.file : summary.file;
  const std::string argument = summary.default_file ? "" : " " + printable(shell_word(file));
  fact("Next", to_fix ? "ktrace findings" + argument
                      : fmt::format("ktrace report{} --by {}", argument,
                                    summary.compiles.size > 0 ? "compile" : "process"));
}

}  // namespace ktrace
