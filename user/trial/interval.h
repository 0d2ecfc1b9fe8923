// Judges paired timings with an interval that may be looked at after every round.
//
// Student's interval is wrong one time in twenty at each look, so with enough looks it shows a difference
// where there is none. This one is a confidence sequence: the chance that it ever leaves out the true mean is
// at most 5%. It holds the means that a Bayes factor, which is a martingale while there is no effect, has not
// rejected at 20 to 1. See Lai, "On confidence sequences" (1976), and Wang and Ramdas, "Anytime-valid t-tests
// and confidence sequences for Gaussian means with unknown variance" (2024).
#pragma once

#include <span>

#include "model/trial_results.h"

namespace ktrace::trial {

// There must be a sample.
MeanWithError mean_with_error(std::span<const double> samples);

struct Judgement {
  TrialVerdict verdict = TrialVerdict::no_difference;
  bool decided = false;  // The interval leaves out 0, or every difference that would matter.
};

// `savings` are what a variant saved in each round, of a command that takes `whole`.
Judgement judge(std::span<const double> savings, double whole);

}  // namespace ktrace::trial
