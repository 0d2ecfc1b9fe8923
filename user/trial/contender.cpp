#include "trial/contender.h"

#include <algorithm>
#include <cmath>

#include "analyze/diff/change.h"
#include "base/path.h"

namespace ktrace::trial {
namespace {

// The timed runs say whether it was the CPU time that moved. If so, the recorded ones say which part of it
// did.
void add_cause(VariantResult& result, const WarmUp& plain, const WarmUp& own, double wall_saving,
               double cpu_saving) {
  const double plain_wall = result.wall_s.value_or(0) + wall_saving,
               plain_cpu = result.cpu_s.value_or(0) + cpu_saving;
  // What the change in CPU time alone would do to the wall time.
  const double expected = cpu_saving * std::min(plain_wall / std::max(plain_cpu, 1e-9), 1.0);
  if (expected / wall_saving >= 0.5) {
    result.cause = analyze::Change(plain.totals, own.totals, {.time_share = 0}).cause_of(Figure::cpu_s);
    return;
  }
  result.by_overlap =
      plain.slots != own.slots ||
      std::max(plain_cpu / plain_wall, result.cpu_s.value_or(0) / result.wall_s.value_or(1)) > 1;
  if (!result.by_overlap) result.cause = ChangeCause::waiting;
}

}  // namespace

void Contender::add_round(const RunResult& own, const RunResult& plain) {
  walls.push_back(to_seconds(own.wall));
  cpus.push_back(to_seconds(own.cpu));
  savings.push_back(to_seconds(plain.wall - own.wall));
  cpu_savings.push_back(to_seconds(plain.cpu - own.cpu));
  judgement = judge(savings, mean_with_error(walls).mean + mean_with_error(savings).mean);
}

Paths Contender::differences(const std::optional<PlainOutputs>& outputs) const {
  Paths paths = unmatched;
  if (outputs) std::ranges::set_difference(differing, outputs->unstable(), std::inserter(paths, paths.end()));
  return paths;
}

VariantResult result_of(const Contender& contender, const Contender& plain,
                        const std::optional<PlainOutputs>& outputs) {
  const Variant& variant = contender.variant;
  const bool is_plain = &contender == &plain;
  VariantResult result{.name = variant.name,
                       .command = variant.line,
                       .findings = variant.findings,
                       .saving_max_s = variant.saving_max_s,
                       .runs = std::ssize(contender.walls),
                       .failure = contender.failure};
  if (is_plain) result.verdict = TrialVerdict::baseline;
  if (!contender.failure.empty() && !is_plain) {
    result.verdict = TrialVerdict::failed;
    result.decided = true;
    return result;
  }
  if (!contender.warm_up || !plain.warm_up) return result;
  result.peak_memory_bytes = contender.warm_up->meta.peak_memory_bytes;
  const Paths paths = is_plain && outputs ? outputs->unstable() : contender.differences(outputs);
  for (const std::string& path : paths)
    result.differing.emplace_back(path_below(plain.warm_up->meta.recordings.at(0).cwd, path));
  const bool all_compared = outputs && outputs->unstable().empty() && contender.warm_up->outputs;
  result.outputs = !is_plain && !paths.empty() ? Outputs::differ
                   : all_compared              ? Outputs::same
                                               : Outputs::unknown;
  if (result.runs == 0) return result;
  result.wall_s = mean_with_error(contender.walls).mean;
  result.cpu_s = mean_with_error(contender.cpus).mean;
  result.decided = is_plain || contender.judgement.decided;
  if (is_plain) return result;
  const MeanWithError saving = mean_with_error(contender.savings),
                      cpu_saving = mean_with_error(contender.cpu_savings);
  result.saving = saving;
  result.cpu_saving = cpu_saving;
  result.verdict = contender.judgement.verdict;
  if (result.verdict != TrialVerdict::no_difference)
    add_cause(result, *plain.warm_up, *contender.warm_up, saving.mean, cpu_saving.mean);
  return result;
}

}  // namespace ktrace::trial
