#include "analyze/findings/findings.h"

#include <algorithm>

#include "analyze/findings/largest_costs.h"
#include "analyze/findings/lookups.h"
#include "analyze/findings/rule.h"
#include "analyze/findings/trials.h"
#include "analyze/meta.h"
#include "analyze/near_matches.h"

namespace ktrace::analyze {
namespace {

bool has_measured(const Run& run, Needs needs) {
  const Measures& measured = run.measured;
  switch (needs) {
    case Needs::every_process:
      return measured.has(Measure::every_process);
    case Needs::every_command:
      return measured.has(Measure::every_command);
    case Needs::seconds_by_cause:
      return measured.has_seconds_by_cause();
    case Needs::timed_calls:
      return measured.has(Measure::call_times);
    case Needs::mappings:
      return measured.has(Measure::mappings);
    case Needs::graph:
      return measured.has(Measure::job_tree);
    case Needs::graph_and_files:
      return measured.has(Measure::job_tree) && measured.has(Measure::files);
    case Needs::graph_and_timed_calls:
      break;
  }
  return measured.has(Measure::job_tree) && measured.has(Measure::call_times);
}

// A few milliseconds are worth no one's time, unless the whole build is that short.
bool is_worth_fixing(double cost_s, double share) {
  constexpr double kLeastShare = 0.02, kLeastSeconds = 0.1, kLargeShare = 0.1;
  return share >= kLargeShare || (share >= kLeastShare && cost_s >= kLeastSeconds);
}

// Work that is taken out of a serial build also takes with it the moments in which nothing ran, such as those
// between a process's end and its parent's waking.
Nanos saving_max(const Rule& rule, const RuleResult& result, const BuildProfile& build) {
  const Contributors& contributors = result.contributors;
  const Nanos cpu = build.totals.time(Counter::run_ns);
  Nanos most = result.ceiling;
  if (rule.clock == Clock::cpu) most += std::clamp(build.wall - cpu, Nanos(), most / 2) + contributors.wait();
  most = std::min(most, rule.clock == Clock::cpu ? std::max(cpu, build.wall) : build.wall);
  return std::max(most, contributors.cost());
}

Finding priced(const Rule& rule, const RuleResult& result, const BuildProfile& build) {
  const Contributors& contributors = result.contributors;
  // One job's wait holds up the whole build only if no other is running.
  const bool waits = contributors.wait() > contributors.cpu();
  const Nanos whole = rule.clock == Clock::wall ? build.wall
                      : waits                   ? std::max(build.cpu(), build.wall)
                                                : build.cpu();
  const double cost = to_seconds(contributors.cost());
  const double share = std::min(cost / std::max(to_seconds(whole), 1e-9), 1.0);
  return {.name = rule.name,
          .cost_s = cost,
          .saving_max_s = to_seconds(saving_max(rule, result, build)),
          .clock = whole == build.cpu() ? Clock::cpu : Clock::wall,
          .share = share,
          .worth_fixing = is_worth_fixing(cost, share),
          .evidence = result.summary + ". Costliest: " + contributors.text() + ".",
          .fix = result.fix.empty() ? std::string(rule.fix) : result.fix,
          .summary = result.summary,
          .trial = result.trial && is_overridden(build, *result.trial) ? std::nullopt : result.trial};
}

}  // namespace

Findings findings(const store::Recordings& recordings, GraphCache* graphs, const std::string& package) {
  const std::vector<Rule> rules = {
#define RULE(name) name##_rule(),
#include "analyze/findings/rules.def"
  };
  std::vector<BlameSelection> selections;
  for (const Rule& rule : rules) {
    if (rule.blame) selections.push_back(*rule.blame);
  }
  GraphCache own_graphs;
  const Query query{.package = package};
  const bool one_build = recordings.size() == 1 && !query.is_filtered() && !recordings[0]->run().is_live() &&
                         !recordings[0]->is_cut();
  const Graph* graph = one_build && has_measured(recordings[0]->run(), Needs::graph)
                           ? &(graphs != nullptr ? *graphs : own_graphs).of(recordings[0])
                           : nullptr;
  BuildProfile build = profile_of(recordings, query, selections, graph);
  Findings found{
      .meta = meta_of(recordings), .list = {lookups_finding(build)}, .prepare = prepare_command(build)};
  std::ranges::move(unmatched_filters(recordings, query), std::back_inserter(found.meta.warnings));
  if (build.tools.empty()) {  // No work was chosen, so no rule has been checked.
    if (recordings.empty() && found.meta.warnings.empty())
      found.meta.warnings.push_back({Warning::Kind::empty_period});
    found.list.clear();
    return found;
  }
  for (const Rule& rule : rules) {
    const auto can_run = [&](const Run& run) { return has_measured(run, rule.needs); };
    const bool lacks_graph = rule.needs >= Needs::graph && !one_build;
    (lacks_graph                                           ? found.need_one_build
     : std::ranges::all_of(found.meta.recordings, can_run) ? found.checked
                                                           : found.unmeasured)
        .emplace_back(rule.name);
    // A source that misses processes still shows some of them.
    const bool can_try =
        rule.needs == Needs::every_process || std::ranges::any_of(found.meta.recordings, can_run);
    if (lacks_graph || !can_try) continue;
    const RuleResult result = rule.find(build);
    if (result.contributors.empty()) continue;
    if (!found.list.emplace_back(priced(rule, result, build)).worth_fixing) continue;
    build.found.emplace(rule.name);
    build.explained.insert(result.tools.begin(), result.tools.end());
  }
  std::ranges::stable_sort(found.list, std::greater(), &Finding::cost_s);
  found.largest_costs = largest_costs(build);
  return found;
}

}  // namespace ktrace::analyze
