// cpu.stat, memory.current and pids.current, against the stat file of each process.
#include "bench/catalog.h"
#include "bench/fixtures/idle_processes.h"

namespace ktrace::bench {
namespace {

std::string cgroup_usage_answer(const Measurements& it) {
  return fmt::format("The cgroup's files cost as much as those of {} processes.",
                     it.ratio("cgroup files of 1", "/proc files of 1"));
}

}  // namespace

Experiment cgroup_usage_tax() {
  Group group;
  for (const size_t count : {1UL, 2UL, 300UL}) {
    const LazyFixture<IdleProcesses> idle = idle_processes(count, true);
    group.cases.push_back(timed(fmt::format("cgroup files of {}", count), Scale::us, 4.6,
                                [=](Round& round) { idle(round).read_totals(round); }));
    group.cases.push_back(timed(fmt::format("/proc files of {}", count), Scale::us,
                                3.4 * static_cast<double>(count),
                                [=](Round& round) { idle(round).sweep(round); }));
  }
  return {
      "T4", "From how many processes is a cgroup cheaper to read than /proc?", {group}, cgroup_usage_answer};
}

}  // namespace ktrace::bench
