// The rules that read each tool's system calls.
#include <fmt/format.h>

#include "analyze/findings/rules.h"
#include "base/units.h"

namespace ktrace::analyze {

using namespace std::chrono_literals;

// Memory that is given back must be faulted in again, so the tool's faults are part of the cost.
Finding allocator_churn(const Survey& survey) {
  constexpr int64_t kMostUnmapsARun = 100;
  Finding finding{{}, "Memory is mapped and unmapped in a loop"};
  for (const auto& [name, tool] : survey.tools) {
    const CallUse unmaps = tool.use_of("munmap");
    // Each thread and each posix_spawn maps a stack.
    const int64_t stacks = tool.use_of("clone clone3").count.calls;
    if (unmaps.count.calls - stacks < kMostUnmapsARun * std::max<int64_t>(unmaps.images, 1)) continue;
    const Nanos mapping = tool.use_of("mmap mmap2 munmap").count.cpu;
    if (mapping * 20 < own_cpu(tool.totals.counters)) continue;
    finding.culprits.add(fmt::format("{}: {} munmap calls", brief(name), human_count(unmaps.count.calls)),
                         mapping + tool.totals.time(Counter::fault_ns));
  }
  return finding;
}

Finding large_fork(const Survey& survey) {
  constexpr int64_t kLeastForks = 5;
  constexpr auto kSlowFork = 500us;
  constexpr int64_t kLargeBytes = 32 << 20;
  Finding finding{{}, "A large process copies its page tables at each fork"};
  for (const auto& [name, tool] : survey.tools) {
    const CallCount forks = tool.use_of("fork clone clone3").count;
    const int64_t size = tool.totals.count(Counter::max_rss_bytes);
    if (forks.calls < kLeastForks || forks.cpu < kSlowFork * forks.calls || size < kLargeBytes) continue;
    finding.culprits.add(
        fmt::format("{} ({}): {}", brief(name), human_bytes(size), counted(forks.calls, "fork")), forks.cpu);
  }
  return finding;
}

Finding close_all(const Survey& survey) {
  constexpr int64_t kLeastErrors = 1000;
  Finding finding{{}, "close is called on descriptors that are not open"};
  for (const auto& [name, tool] : survey.tools) {
    const CallCount closes = tool.use_of("close").count;
    if (closes.errors < kLeastErrors || closes.errors < closes.calls * 3 / 4) continue;
    finding.culprits.add(fmt::format("{}: {} failed", brief(name), human_count(closes.errors)), closes.cpu);
  }
  return finding;
}

Finding sync_calls(const Survey& survey) {
  Finding finding{{}, "The build waits for its writes to reach the disk"};
  for (const auto& [name, tool] : survey.tools) {
    const CallCount syncs = tool.use_of("fsync fdatasync sync syncfs sync_file_range msync").count;
    if (syncs.calls > 0)
      finding.culprits.add(brief(name) + ": " + counted(syncs.calls, "sync call"), syncs.cpu, syncs.wait);
  }
  return finding;
}

// Namespaces are made in clone and torn down at exit, so all of such a tool's spawning and exiting counts.
Finding sandbox_setup(const Survey& survey) {
  constexpr int64_t kLeastSandboxes = 5;
  Finding finding{{}, "Sandboxes are set up again and again"};
  for (const auto& [name, tool] : survey.tools) {
    const CallUse setup = tool.use_of(
        "unshare setns mount umount2 pivot_root chroot mount_setattr open_tree move_mount fsopen fsconfig "
        "fsmount");
    if (setup.images < kLeastSandboxes) continue;
    finding.culprits.add(
        brief(name) + ": " + counted(setup.images, "sandbox", "sandboxes"),
        setup.count.cpu + tool.totals.time(Counter::spawn_ns) + tool.totals.time(Counter::exit_ns),
        setup.count.wait + tool.use_of(kExitRow).count.wait, 1 / static_cast<double>(setup.images));
  }
  return finding;
}

// A processor's own mitigations can make a call cost 700 ns, and nobody building is free to turn those off.
Finding syscall_floor(const Survey& survey) {
  constexpr double kDearNs = 1500;
  constexpr double kCheapNs = 100;
  if (survey.bare_call_ns < kDearNs) return {};
  const int64_t calls = survey.whole.count(Counter::syscalls);
  Finding finding{{},
                  fmt::format("A call that does nothing takes {} on this host",
                              human_seconds(survey.bare_call_ns / 1e9))};
  if (calls > 0) {
    finding.culprits.add(counted(calls, "call"), Nanos(static_cast<int64_t>(survey.bare_call_ns) * calls), {},
                         kCheapNs / survey.bare_call_ns);
  }
  return finding;
}

}  // namespace ktrace::analyze
