// The seccomp filter of --seccomp, which makes a tracee stop only at calls that look up paths.
#pragma once

namespace ktrace::capture {

// From now on, each lookup of this process and its children stops for the tracer, and fails with ENOSYS if
// there is no tracer. Returns an errno, or 0.
int install_lookup_filter();

}  // namespace ktrace::capture
