// What is known of a program from its name and its environment, before attribution.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

namespace ktrace::inline model {

bool is_make(std::string_view program);
bool is_ninja(std::string_view program);
// True of the builders that decide what to run by the times of files.
bool checks_files(std::string_view program);
bool is_shell(std::string_view program);

// True if the program hands the work to a daemon or to another host.
bool is_server_client(std::string_view program, std::span<const std::string> arguments);

// What a builder's -j or --jobs says, or 0 if there is none.
size_t jobs_asked_for(std::span<const std::string> arguments);
inline constexpr size_t kUnlimitedJobs = INT32_MAX;

// The NAME=value entries that have one of these names, and those that may hold a secret, which masking must
// know of. In `environment`, a NUL ends each.
std::vector<std::string> pick_variables(std::string_view environment, std::span<const std::string> names);

}  // namespace ktrace::inline model
