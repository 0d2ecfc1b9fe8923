// Measures what the probes cost on this host, by running the same small loops without and with them.
// That takes a few milliseconds, and proves that the probes fire.
#pragma once

#include "capture/bpf/probes.h"

namespace ktrace::capture {

// Attaches the probes between the two measurements. Call this on the main thread.
Costs attach_and_calibrate(Probes& probes, Measures measures);

}  // namespace ktrace::capture
