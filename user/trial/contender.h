// One command of a comparison, and all that has been measured of it.
#pragma once

#include <vector>

#include "trial/interval.h"
#include "trial/runner.h"
#include "trial/variant.h"
#include "trial/warm_up.h"

namespace ktrace::trial {

struct Contender {
  Variant variant;
  std::optional<WarmUp> warm_up{};
  Nanos last_turn{};  // How long its last run took, with the preparation for it.
  // For each round. The savings are against the plain run of the same round.
  std::vector<double> walls{}, cpus{}, savings{}, cpu_savings{};
  Judgement judgement{};
  Paths differing{};       // In their content.
  Paths unmatched{};       // Only it, or only the plain command, writes these.
  Snapshot first_built{};  // The outputs that its warm-up changed.
  std::string failure{};

  void add_round(const RunResult& own, const RunResult& plain);
  [[nodiscard]] bool is_faster() const {
    return failure.empty() && judgement.verdict == TrialVerdict::faster;
  }
  // The files that it builds otherwise, of those that the plain command always builds alike.
  [[nodiscard]] Paths differences(const std::optional<PlainOutputs>& outputs) const;
};

VariantResult result_of(const Contender& contender, const Contender& plain,
                        const std::optional<PlainOutputs>& outputs);

}  // namespace ktrace::trial
