// Each check tries one thing on this host. It gives what it found, or throws an Error with the cause and the
// fix.
#pragma once

#include <functional>
#include <string>
#include <vector>

#include "base/error.h"

namespace ktrace::doctor {

// The trial could not be made, so the answer is neither yes nor no.
struct CannotTell : Error {
  using Error::Error;
};

struct Check {
  std::string name;
  std::function<std::string()> attempt;
};

// The sources, and what they rest on.
std::vector<Check> source_checks();

// What the host offers to measurements, and what makes its calls dearer.
std::vector<Check> host_checks();

}  // namespace ktrace::doctor
