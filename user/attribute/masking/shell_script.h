// Splits the script of `sh -c` into its simple commands, so that each can be masked as if it had been run.
//
// This is no full parser. Text that it cannot parse is treated as an argument of an unknown program, which
// masks the most.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <vector>

namespace ktrace::attribute {

// Changes, in place, the words of one command. The first is the program, or empty if that is not known.
using CommandRewriter = std::function<void(std::vector<std::string>& words)>;

// Operators, keywords, spacing and $variables stay as they are. So does the quoting of each word that
// `rewrite` leaves unchanged.
std::string rewrite_script(std::string_view script, const CommandRewriter& rewrite);

}  // namespace ktrace::attribute
