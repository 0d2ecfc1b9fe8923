// The makefile fragment through which make exports each recipe's target, where no uprobe can read it.
#pragma once

#include <string>
#include <string_view>

namespace ktrace::attribute {

inline constexpr std::string_view kTargetVariable = "KTRACE_TARGET";

// The text of the makefile at `path`, which must come first in MAKEFILES.
std::string makefile_fragment(std::string_view path);

}  // namespace ktrace::attribute
