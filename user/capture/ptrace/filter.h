#pragma once

namespace ktrace::capture {

// From now on, each lookup of this process and its children stops for the tracer, and fails with ENOSYS
// if there is none. Gives an errno, or 0.
int install_lookup_filter();

}  // namespace ktrace::capture
