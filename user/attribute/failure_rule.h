// How a failed process relates to its failed children. failure.h describes the search that uses this.
#pragma once

#include <cstdint>

namespace ktrace::attribute {

enum class FailureRule : uint8_t {
  itself,          // A compiler or a configure script: its children's failures are details, or probes.
  last_child,      // A shell or a wrapper: the last child to fail, if the parent passed that on.
  same_status,     // The same, in a script that ignores some failures: only if the statuses are equal.
  first_child,     // A builder that stops at any failure.
  reported_child,  // The child that the builder's own error message names, in make's format.
};

}  // namespace ktrace::attribute
