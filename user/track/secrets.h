// Masks the values in a command line that look like secrets. It is a net, not a guarantee.
#pragma once

#include <string>
#include <vector>

namespace ktrace {

// Finds NAME=value, --name value and "Name: value" where the name speaks of a secret, a URL's
// credentials, and tokens with a well-known prefix; also inside a script given to `sh -c`.
std::vector<std::string> mask_secrets(std::vector<std::string> argv);

// The same for one word, such as an argument that a program has tried as a path.
std::string mask_secret(std::string word);

}  // namespace ktrace
