#include "render/overview.h"

#include <fmt/format.h>

#include <algorithm>
#include <cstring>

#include "base/path.h"
#include "base/text.h"
#include "base/units.h"
#include "model/figures.h"
#include "render/grid.h"
#include "render/wall_time.h"

namespace ktrace::render {
namespace {

constexpr size_t kCommandWidth = 44;

std::optional<double> total_number(const Overview& overview, MetricId metric) {
  return as_number(overview.total(metric));
}

// Empty if CPU time was not measured.
std::string cpu_line(const Overview& overview) {
  const auto cpu = total_number(overview, MetricId::cpu_s);
  if (!cpu) return "";
  return fmt::format("{}: {} user, {} system ({})", human_seconds(*cpu),
                     total_text(overview, MetricId::user_s), total_text(overview, MetricId::system_s),
                     human_share(total_number(overview, MetricId::system_s).value_or(0), *cpu));
}

// Empty if no cause was timed.
std::string kernel_line(const Overview& overview) {
  std::vector<std::pair<double, std::string>> causes;
  for (const CauseInfo& cause : kCauses) {
    if (const auto seconds = total_number(overview, cause.metric); seconds > 0)
      causes.emplace_back(*seconds, human_seconds(*seconds) + " " + std::string(cause.label));
  }
  if (causes.empty()) return "";
  std::ranges::sort(causes, std::greater());
  const auto kernel = total_number(overview, MetricId::kernel_s);
  std::string line = kernel ? human_seconds(*kernel) : "partly timed";
  if (const auto error = total_number(overview, MetricId::kernel_error_s))
    line += " +/- " + human_seconds(*error);
  for (const auto& cause : causes) line += (&cause == &causes.front() ? ": " : ", ") + cause.second;
  if (const auto rest = total_number(overview, MetricId::unexplained_s))
    line += "; unexplained: " + human_seconds(*rest);
  return line;
}

std::string work_line(const Overview& overview) {
  const Totals& totals = overview.totals;
  std::string line = counted(totals.processes, "process", "processes");
  if (const auto calls = totals.counters[Counter::syscalls]) {
    line += ", " + (totals.is_estimated() ? total_text(overview, MetricId::syscalls) + " system calls"
                                          : counted(*calls, "system call"));
  }
  if (const auto faults = totals.counters[Counter::faults]) line += ", " + counted(*faults, "page fault");
  return line;
}

std::string lookups_line(const Overview& overview) {
  const bool estimated = overview.totals.is_estimated();
  if (!overview.totals.counters[Counter::stat])
    return estimated ? "not known: no call fell in a window of --detail light" : "not measured";
  int64_t failed = 0;
  for (const Counter counter :
       {Counter::stat_failed, Counter::open_failed, Counter::access_failed, Counter::readlink_failed})
    failed += overview.totals.count(counter);
  return fmt::format("{} stat, {} open, {} access, {} readlink; {}{} failed",
                     total_text(overview, MetricId::stat), total_text(overview, MetricId::open),
                     total_text(overview, MetricId::access), total_text(overview, MetricId::readlink),
                     estimated ? kEstimateMark : "", human_count(failed));
}

// Empty if nothing was compiled.
std::string compiles_line(const CompileSummary& summary) {
  if (const auto runs = static_cast<int64_t>(summary.invocations); summary.probes > 2 * summary.compiles + 2)
    return fmt::format("{}, {} of them probes", counted(runs, "compiler run"), human_count(summary.probes));
  if (!summary.medians) return summary.compiles == 0 ? "" : human_count(summary.compiles);
  const CompileSummary::Lookups& median = *summary.medians;
  return fmt::format("{}, {} {} stat ({} failed), {} open ({} failed)", human_count(summary.compiles),
                     summary.compiles == 1 ? "with" : "each with a median of", human_count(median.stat),
                     human_count(median.stat_failed), human_count(median.open),
                     human_count(median.open_failed));
}

// Empty if it was not measured.
std::string memory_line(const Overview& overview, size_t name_width) {
  constexpr size_t kMostHolders = 3;
  const auto peak = overview.meta().peak_memory_bytes;
  if (!peak) return "";
  std::vector<std::string> holders;
  for (const auto& [recipe, bytes] : overview.at_peak) {
    if (!recipe.empty() && holders.size() < kMostHolders && bytes > *peak / 20)
      holders.push_back(human_bytes(bytes) + " " + elide(printable(recipe), name_width));
  }
  return human_bytes(*peak) + " at most" + (holders.empty() ? "" : ": " + join(holders, ", "));
}

}  // namespace

std::string how_it_ended(std::optional<int> wait_status) {
  if (const auto code = as_number(exit_code_of(wait_status))) return fmt::format("exited {}", *code);
  const auto signal = as_number(signal_of(wait_status));
  if (!signal) return "was cut short";
  const char* name = sigabbrev_np(static_cast<int>(*signal));
  return name != nullptr ? fmt::format("died of SIG{}", name) : fmt::format("died of signal {}", *signal);
}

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
  return FailureText{printable(recipe + program + " " + how_it_ended(failure.wait_status) + dir +
                               (failure.oom == true ? ": out of memory" : "")),
                     move + shell_line(failure.argv)};
}

std::string total_text(const Overview& overview, MetricId metric) {
  const auto error_figure = error_of(figure_of(metric));
  if (const auto error =
          error_figure ? total_number(overview, static_cast<MetricId>(*error_figure)) : std::nullopt)
    return count_text(std::get<int64_t>(overview.total(metric)), error);
  return human_value(overview.total(metric), metric_of(metric).column.unit);
}

std::vector<OverviewLine> lines_of(const Overview& overview, size_t name_width) {
  std::vector<OverviewLine> lines = {
      {"CPU", cpu_line(overview)},
      {"Kernel", kernel_line(overview)},
      {"Wall", wall_time_line(overview.core_use, overview.critical_path, name_width)},
      {"Memory", memory_line(overview, name_width)},
      {"Work", work_line(overview)},
      {"Lookups", lookups_line(overview)},
      {"Compiles", compiles_line(overview.compiles)}};
  std::erase_if(lines, [](const OverviewLine& line) { return line.text.empty(); });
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
