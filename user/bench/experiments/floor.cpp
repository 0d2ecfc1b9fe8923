// Measures the cheapest system call, and a call that the vDSO avoids.
#include <sys/syscall.h>
#include <unistd.h>

#include "bench/catalog.h"

namespace ktrace::bench {
namespace {

void read_clock(Round& round, const auto& read) {
  const Nanos before = monotonic_now();
  timespec time{};
  round.repeat([&] { return read(&time) == 0; });
  const Nanos last = std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
  verify(last >= before && last <= monotonic_now(), "the clock gave another time");
}

void by_vdso(Round& round) {
  read_clock(round, [](timespec* time) { return clock_gettime(CLOCK_MONOTONIC, time); });
}

void by_call(Round& round) {
  read_clock(round, [](timespec* time) { return syscall(SYS_clock_gettime, CLOCK_MONOTONIC, time); });
}

}  // namespace

Experiment floor_experiment() {
  const Group group{{timed("getppid", Scale::ns, 78.7, call_floor),
                     timed("clock_gettime by vDSO", Scale::ns, 31.2, by_vdso),
                     timed("clock_gettime by call", Scale::ns, 143.8, by_call)}};
  return {"floor", "What does it cost to enter the kernel?", {group}};
}

}  // namespace ktrace::bench
