#include "render/answer.h"

#include <fmt/format.h>

#include <cstring>

#include "base/path.h"
#include "base/statistics.h"
#include "base/text.h"
#include "base/units.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

constexpr size_t kCommandWidth = 44;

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

std::string how_it_ended(std::optional<int> wait_status) {
  if (const auto code = as_number(exit_code_of(wait_status))) return fmt::format("exited {}", *code);
  const auto signal = as_number(signal_of(wait_status));
  if (!signal) return "was cut short";
  const char* name = sigabbrev_np(static_cast<int>(*signal));
  return name != nullptr ? fmt::format("died of SIG{}", name) : fmt::format("died of signal {}", *signal);
}

}  // namespace

std::string headline(const Run& run) {
  return fmt::format("{} {} after {}", elide(printable(shell_line(run.command)), kCommandWidth),
                     how_it_ended(run.wait_status), human_seconds(to_seconds(run.wall)));
}

std::optional<FailureText> failure_text(const Meta& meta) {
  if (!meta.failure) return std::nullopt;
  const Failure& failure = *meta.failure;
  const std::string program = failure.argv.empty() ? "a command" : std::string(base_name(failure.argv[0]));
  const std::string recipe = failure.recipe.empty() ? "" : "recipe " + failure.recipe + ": ";
  const std::string dir = failure.dir.empty() ? "" : " in " + failure.dir;
  const std::string move = failure.cwd == failure.dir ? "" : "cd " + shell_word(failure.cwd) + " && ";
  return FailureText{printable(recipe + program + " " + how_it_ended(failure.wait_status) + dir),
                     printable(move + shell_line(failure.argv))};
}

std::string unchecked_text(const Table& findings) {
  const auto rules =
      static_cast<int64_t>(findings.meta.unchecked.value_or(std::vector<std::string>()).size());
  return rules == 0 ? "" : counted(rules, "rule") + " not checked; " + std::string(kHowToCheck);
}

std::vector<AnswerLine> lines_of(const Answer& answer) {
  const Named total{answer.recipes, answer.recipes.sum_from(0)};
  std::vector<AnswerLine> lines = {{"CPU", total.number("cpu_s") ? cpu_line(total) : ""},
                                   {"Kernel", kernel_line(total)},
                                   {"Wall", answer.wall},
                                   {"Work", work_line(total)},
                                   {"Lookups", lookups_line(total)},
                                   {"Compiles", compiles_line(answer.compiles)}};
  std::erase_if(lines, [](const AnswerLine& line) { return line.text.empty(); });
  return lines;
}

std::string state_of(const Meta& meta) {
  const bool polled = std::ranges::any_of(
      meta.recordings, [](const Run& run) { return !run.measured.has(Measure::every_process); });
  const std::string state = !meta.complete ? "incomplete"
                            : polled       ? "short processes are missed"
                                           : "nothing lost";
  return meta.overhead_s ? state + "; the probes cost about " + human_seconds(*meta.overhead_s) : state;
}

}  // namespace ktrace::render
