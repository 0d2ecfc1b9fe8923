// Attaches to the syscalls:* tracepoints of the calls that look up paths, for --detail lookups.
#pragma once

#include <vector>

#include "capture/bpf/probes.h"

namespace ktrace::capture {

void attach_lookup_events(bpf_program* enter, bpf_program* leave, std::vector<Link>& links);

}  // namespace ktrace::capture
