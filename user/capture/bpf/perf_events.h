// Attaches a BPF program to one of the kernel's software perf events.
#pragma once

#include <linux/perf_event.h>

#include <vector>

#include "capture/bpf/link.h"

namespace ktrace::capture {

enum class Mode : uint8_t { user, kernel };

struct SoftwareEvent {
  perf_sw_ids id;
  uint64_t period;  // In events, or for a clock in nanoseconds.
  Mode mode;        // The event counts only in this mode.
};

// Null with errno set if the kernel refuses. `pid` and `cpu` are as for perf_event_open.
Link attach_perf_event(bpf_program* program, perf_event_attr attributes, pid_t pid, int cpu);

// These throw if the kernel refuses.
std::vector<Link> attach_on_each_cpu(bpf_program* program, const SoftwareEvent& event);
Link attach_on_this_thread(bpf_program* program, const SoftwareEvent& event);

}  // namespace ktrace::capture
