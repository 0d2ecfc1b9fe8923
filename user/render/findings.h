// The table of `ktrace findings`.
#pragma once

#include <string>

#include "model/findings.h"

namespace ktrace::render {

Table findings_table(const Findings& findings);

// Says how many rules could not run. Empty if all could.
std::string unchecked_text(const Findings& findings);

}  // namespace ktrace::render
