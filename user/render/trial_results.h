// The table of `ktrace try`, and the line to paste.
#pragma once

#include "model/trial_results.h"

namespace ktrace::render {

Table trial_table(const TrialResults& results);

}  // namespace ktrace::render
