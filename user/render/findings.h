// The table of `ktrace findings`.
#pragma once

#include <string>

#include "model/findings.h"

namespace ktrace::render {

// `sudo` says that this user needs --sudo to record with BPF.
Table findings_table(const Findings& findings, bool sudo = false);

// Says how many rules could not run. Empty if all could.
std::string unchecked_text(const Findings& findings);

// The command that times the trials of the findings. Empty if none that is worth fixing has one.
std::string try_command(const Findings& findings, bool sudo);

}  // namespace ktrace::render
