// The checks of `ktrace doctor`. Each tries one feature on this host, and returns what it found, or throws an
// Error with the cause and the fix.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.h"

namespace ktrace::doctor {

// Thrown when a check could not be run, so that the answer is neither yes nor no.
struct CannotTell : Error {
  using Error::Error;
};

struct Check {
  std::string name;
  std::function<std::string()> attempt;
};

// Checks of the event sources, and of the kernel features that they need.
std::vector<Check> source_checks();

// Checks of the host's accounting features, and of settings that make system calls more expensive.
std::vector<Check> host_checks();

}  // namespace ktrace::doctor
