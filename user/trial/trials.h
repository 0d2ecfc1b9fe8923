// Runs a command and its variants in shuffled rounds, until it is clear what each saves.
#pragma once

#include "model/trial_results.h"
#include "record/choose_source.h"

namespace ktrace::trial {

struct TrialOptions {
  std::vector<std::string> command;
  std::string prepare;  // For a shell, before every run.
  // With neither, the variants are the trials of the command's findings.
  std::vector<std::string> variables, other_commands;
  std::optional<int> runs;
  std::optional<Nanos> budget;
  record::SourceRequest source;
  std::optional<Identity> identity;
};

struct TrialOutcome {
  TrialResults results;
  int signal = 0;              // That interrupted it.
  std::optional<Error> error;  // That ended it early.
};

// Throws if the plain command cannot be measured at all.
TrialOutcome run_trials(const TrialOptions& options);

}  // namespace ktrace::trial
