// Round trips of eight bytes to a partner on the same CPU.
#pragma once

#include "bench/experiment.h"

namespace ktrace::bench {

enum class Conduit : uint8_t { pipe, eventfd, socketpair };
enum class Partner : uint8_t { process, thread };

// Checks each echo, and that the CPU was given up for it.
void time_round_trips(Round& round, Conduit conduit, Partner partner);

}  // namespace ktrace::bench
