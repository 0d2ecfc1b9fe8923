// Half a round trip through pipes on one CPU, so it takes in one write and one read.
#include "bench/catalog.h"
#include "bench/rigs/echo.h"

namespace ktrace::bench {

Experiment switch_experiment() {
  const auto between = [](const char* name, double reference, Partner partner) {
    return timed(name, Scale::ns, reference, [=](Round& round) {
      round.units = 2;
      time_round_trips(round, Conduit::pipe, partner);
    });
  };
  const Group group{{between("switch between threads", 1900, Partner::thread),
                     between("switch between processes", 2048, Partner::process)}};
  return {"switch", "What does a context switch cost?", {group}};
}

}  // namespace ktrace::bench
