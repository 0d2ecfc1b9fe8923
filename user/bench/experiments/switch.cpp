// Measures a context switch as half a round trip through pipes on one CPU, which includes one write and one
// read.
#include "bench/catalog.h"
#include "bench/fixtures/round_trips.h"

namespace ktrace::bench {

Experiment switch_experiment() {
  const auto between = [](const char* name, double reference, Peer peer) {
    return timed(name, Scale::ns, reference, [=](Round& round) {
      round.units = 2;
      time_round_trips(round, Transport::pipe, peer);
    });
  };
  const Group group{{between("switch between threads", 1900, Peer::thread),
                     between("switch between processes", 2048, Peer::process)}};
  return {"switch", "What does a context switch cost?", {group}};
}

}  // namespace ktrace::bench
