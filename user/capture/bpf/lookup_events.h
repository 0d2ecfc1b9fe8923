// The syscalls:* tracepoints of the lookup families, for --detail lookups.
#pragma once

#include <vector>

#include "capture/bpf/probes.h"

namespace ktrace::capture {

void attach_lookup_events(bpf_program* enter, bpf_program* leave, std::vector<Link>& links);

}  // namespace ktrace::capture
