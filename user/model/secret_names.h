// Tells from the name of a variable, an option or a header whether its value is a secret.
#pragma once

#include <string>
#include <string_view>
#include <vector>

namespace ktrace::inline model {

// In lower case: "--storePass" and "STORE_PASS" both give "store" and "pass".
std::vector<std::string> words_of_name(std::string_view name);

// True of API_KEY, PGPASSWORD and --auth-token, but not of KEY_FILE, MAX_TOKEN or --no-auth.
bool names_a_secret(std::string_view name);

}  // namespace ktrace::inline model
