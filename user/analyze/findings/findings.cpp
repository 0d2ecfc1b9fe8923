#include "analyze/findings/findings.h"

#include <algorithm>

#include "analyze/findings/lookups.h"
#include "analyze/findings/rule.h"
#include "analyze/meta.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

bool has_measured(const Run& run, Needs needs) {
  if (needs == Needs::every_process) return run.measured.has(Measure::every_process);
  return needs == Needs::seconds_by_cause ? run.measured.has_seconds_by_cause()
                                          : run.measured.has(Measure::call_times);
}

// A finding is worth fixing if it may save more than a hundredth of the CPU time, or of the wall time.
Finding priced(const Rule& rule, const RuleResult& result, const BuildProfile& build) {
  const Contributors& contributors = result.contributors;
  const double measured = to_seconds(contributors.cpu());
  const double spare = std::max(to_seconds(build.totals.time(Counter::run_ns)) - measured, 0.0);
  const double allowed = std::min(measured * rule.allowance, spare);
  const double cpu_saving =
      to_seconds(contributors.cpu_saving()) * (measured > 0 ? 1 + allowed / measured : 1);
  const double wait_saving = to_seconds(contributors.wait_saving());
  const double cost = measured + allowed + to_seconds(contributors.wait());
  const double saving = std::min(cpu_saving + wait_saving, cost);
  const Nanos compared_with = cpu_saving >= wait_saving ? own_cpu(build.totals.counters) : build.wall;
  std::string evidence = result.summary + ". " + contributors.text() + ".";
  if (allowed > 0)
    evidence += " The cost allows " + human_seconds(allowed) + " for the program's own work on these calls.";
  return {
      rule.name,     cost, saving, saving * 100 > to_seconds(compared_with), evidence, std::string(rule.fix),
      result.summary};
}

}  // namespace

Findings findings(const store::Recordings& recordings) {
  const std::vector<Rule> rules = {
#define RULE(name) name##_rule(),
#include "analyze/findings/rules.def"
  };
  std::vector<BlameSelection> selections;
  for (const Rule& rule : rules) {
    if (rule.blame) selections.push_back(*rule.blame);
  }
  const BuildProfile build = profile_of(recordings, selections);
  Findings found{meta_of(recordings), {lookups_finding(build)}, {}};
  for (const Rule& rule : rules) {
    const auto can_run = [&](const Run& run) { return has_measured(run, rule.needs); };
    if (!std::ranges::all_of(found.meta.recordings, can_run)) found.unchecked.emplace_back(rule.name);
    if (rule.needs == Needs::timed_calls && !build.timed) continue;
    const RuleResult result = rule.find(build);
    if (!result.contributors.empty()) found.list.push_back(priced(rule, result, build));
  }
  std::ranges::stable_sort(found.list, std::greater(), &Finding::cost_s);
  return found;
}

}  // namespace ktrace::analyze
