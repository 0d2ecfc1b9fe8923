// Finds the secrets that a command line itself marks as such. These are masked under any --arguments.
#pragma once

#include <functional>
#include <span>
#include <string>

namespace ktrace::attribute {

// Called with each value that was found. Returns whether to mask it.
using SecretFilter = std::function<bool(std::string_view value)>;

// Finds NAME=value, --name value and "Name: value" where the name suggests a secret, a URL's credentials, and
// tokens with a well-known prefix. In a `script`, a space or one of the shell's operators ends a value.
void mask_named_secrets(std::string& text, bool script, const SecretFilter& should_mask);

// Does the same for each word, and for a value that is the word after its option.
void mask_named_secrets(std::span<std::string> argv, const SecretFilter& should_mask);

}  // namespace ktrace::attribute
