// What is learnt from the one run of each command that is recorded and not timed.
#pragma once

#include "model/figures.h"
#include "model/findings.h"
#include "trial/outputs.h"

namespace ktrace::trial {

struct WarmUp {
  Meta meta{};
  Figures totals{};
  std::optional<Snapshot> outputs{};  // Unless the source could not see them.
  // It ran a make, a ninja or a cargo, and that found nothing to do.
  bool up_to_date = false;
  size_t slots = 0;  // How many jobs its builders could run at once.
  std::optional<Findings> findings{};
};

// Call it before anything else has run in the build's tree. Files below `scratch` are no outputs.
WarmUp read_warm_up(const std::string& recording, const std::string& scratch, bool with_findings);

// True if the second of two runs found that the first had left it little or nothing to do.
bool did_no_work(const WarmUp& first, const WarmUp& second);

}  // namespace ktrace::trial
