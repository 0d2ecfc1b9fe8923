// The rules that read whole processes.
#include <fmt/format.h>

#include "analyze/findings/rules.h"
#include "base/units.h"

namespace ktrace::analyze {

using namespace std::chrono_literals;

// make searches its own cache of each directory, so the search shows as CPU time, not as lookups.
Finding make_implicit_rules(const Survey& survey) {
  constexpr int64_t kLeastFiles = 200;
  constexpr int64_t kMostForALookup = 3;  // Times the lookup itself.
  constexpr auto kMostForAJob = 500us;
  std::map<std::string, ProbingMake> by_dir;
  for (const ProbingMake& make : survey.probing_makes) {
    if (make.files < kLeastFiles || make.cpu < make.lookups * kMostForALookup + kMostForAJob * make.jobs)
      continue;
    by_dir[make.dir].files += make.files;
    by_dir[make.dir].cpu += make.cpu + make.lookups;
  }
  Finding finding{{}, "make tried its built-in rules on files that no rule makes"};
  for (const auto& [dir, make] : by_dir)
    finding.culprits.add(fmt::format("make in {}: {}", brief(dir), counted(make.files, "file")), make.cpu);
  return finding;
}

Finding make_shell(const Survey& survey) {
  constexpr int64_t kLeastRuns = 5;
  Finding finding{{}, "make ran the same $(shell) command again and again"};
  for (const ShellCommand& command : survey.shell_commands) {
    if (command.runs < kLeastRuns) continue;
    finding.culprits.add(fmt::format("$(shell {}): {}", brief(command.text), counted(command.runs, "run")),
                         survey.make_cost_of_a_job * command.runs + command.cpu, command.wait,
                         1 / static_cast<double>(command.runs));
  }
  return finding;
}

Finding process_storm(const Survey& survey) {
  constexpr int64_t kLeastRuns = 200;
  Finding finding;
  int64_t runs = 0;
  for (const auto& [name, tool] : survey.tools) {
    runs += tool.helper_runs;
    if (tool.helper_runs > 0)
      finding.culprits.add(brief(name) + ": " + counted(tool.helper_runs, "run"), tool.helper_cpu);
  }
  const Nanos cpu = own_cpu(survey.whole.counters);
  if (runs < kLeastRuns || finding.culprits.cpu() * 5 < cpu) return {};
  finding.lead = fmt::format("{} short helpers took {} of the CPU time", human_count(runs),
                             human_share(to_seconds(finding.culprits.cpu()), to_seconds(cpu)));
  return finding;
}

Finding page_faults(const Survey& survey) {
  constexpr int64_t kManyFaults = 10000;
  constexpr auto kLongFaults = 250ms;  // Huge pages make them few.
  Finding finding{{}, "Page faults take a third or more of a tool's CPU time"};
  for (const auto& [name, tool] : survey.tools) {
    const Nanos time = tool.totals.time(Counter::fault_ns);
    const int64_t faults =
        tool.totals.count(Counter::minor_faults) + tool.totals.count(Counter::major_faults);
    const int64_t runs = std::max<int64_t>(tool.totals.execs, 1);
    if (time == Nanos() || time * 3 < own_cpu(tool.totals.counters)) continue;
    // A compiler that starts up for a small file can spend a third of its time so, and do no wrong.
    const int64_t many = time * 2 >= own_cpu(tool.totals.counters) ? kManyFaults : 4 * kManyFaults;
    if (faults >= many * runs || time >= kLongFaults * runs)
      finding.culprits.add(
          fmt::format("{}: {} in {}", brief(name), counted(faults, "fault"), counted(runs, "run")), time);
  }
  return finding;
}

}  // namespace ktrace::analyze
