// Finds the secrets that a command line itself marks as such. These are masked under any --arguments.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace ktrace::attribute {

// Is given each value that was found, and says whether to mask it.
using SecretJudge = std::function<bool(std::string_view value)>;

// Finds NAME=value, --name value and "Name: value" where the name speaks of a secret, a URL's credentials,
// and tokens with a well-known prefix. In a `script`, a space or one of the shell's operators ends a value.
void mask_named_secrets(std::string& text, bool script, const SecretJudge& judge);

// The same for each word, and for a value that is the word after its option.
void mask_named_secrets(std::span<std::string> argv, const SecretJudge& judge);

}  // namespace ktrace::attribute
