// The wording of warnings.
#pragma once

#include <string>

#include "model/warning.h"

namespace ktrace::render {

// The sentence, after the label if there is one. It may hold traced text, so it is not yet printable.
std::string warning_text(const Warning& warning);

// What makes every rule of `findings` run.
inline constexpr std::string_view kNeedOneBuild =
    "they judge only the whole of one build that ktrace -- CMD recorded";
inline constexpr std::string_view kHowToCheck =
    "to check them, record with BPF at --detail full: ktrace --sudo -- CMD";

}  // namespace ktrace::render
