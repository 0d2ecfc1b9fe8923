// Finds the secrets that a command line itself marks as such. These are masked under any --arguments.
#pragma once

#include <functional>
#include <span>
#include <string>
#include <vector>

namespace ktrace::attribute {

// Called with each value that was found. Returns whether to mask it.
using SecretFilter = std::function<bool(std::string_view value)>;

// Finds NAME=value, --name value and "Name: value" where the name suggests a secret, a URL's credentials, and
// tokens with a well-known prefix. In a `script`, a space or one of the shell's operators ends a value.
void mask_named_secrets(std::string& text, bool script, const SecretFilter& should_mask);

// True if the function above would find a value in the text, in a script or out of one.
bool has_named_secret(std::string_view text);

// Does the same for each word, and for a value that is the word after its option. `searched` is empty, or
// marks the words of which `has_named_secret` is known to be false.
void mask_named_secrets(std::span<std::string> argv, const SecretFilter& should_mask,
                        const std::vector<bool>& searched = {});

}  // namespace ktrace::attribute
