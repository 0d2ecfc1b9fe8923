// A way to watch processes. This is the edge between the kernel and all that can be tested without it.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include "model/events.h"
#include "model/run.h"

namespace ktrace::inline model {

enum class NameMethod : uint8_t { automatic, uprobe, fragment, infer };
inline constexpr auto kNameMethodNames =
    std::to_array<std::string_view>({"auto", "uprobe", "fragment", "infer"});

struct CaptureOptions {
  Detail detail = Detail::full;
  NameMethod names = NameMethod::automatic;
  std::vector<std::string> variables;  // The only ones that leave the source, but for secrets to be masked.
  bool all_paths = false;
  int poll_ms = 10;              // Of the /proc source.
  bool seccomp = false;          // The ptrace source stops only where the command's filter tells it to.
  bool wake_per_event = false;   // BPF wakes its reader for each event.
  bool cgroups = false;          // Each exec comes with its cgroup.
  uint32_t ring_bytes = 0;       // 0 sizes it by the host's CPUs.
  bool counts_packages = false;  // `count_all_calls` may follow any exec, so BPF wakes its reader for each.
};

// The part of a host that is watched. All that its processes start is in it too, unless that is born in
// another cgroup than the one asked for.
struct Scope {
  enum class Kind : uint8_t { host, cgroup, tree, user };
  Kind kind = Kind::host;
  uint64_t id = 0;       // Of the cgroup, the process or the user.
  std::string cgroup{};  // As /proc/PID/cgroup spells it.
};

// Asks a source to trace `command` from its next exec, with all that it starts. That process is
// kFirstProcess, and no Forked event comes for it. With a `scope`, there is no command.
struct WatchRequest {
  SourceKind kind = SourceKind::bpf;
  CaptureOptions options;
  pid_t command = 0;
  std::vector<std::string> makes;  // Those that it is likely to run.
  std::optional<Scope> scope{};
};

struct SourceHealth {
  Losses lost;
  Warnings warnings;
  Costs costs;
  std::optional<Nanos> overhead;
};

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // Becomes readable when `drain` should not wait for its timer.
  [[nodiscard]] virtual int wake_descriptor() const = 0;

  // Passes on the events that are waiting. Never blocks.
  virtual void drain() = 0;

  // With a scope, call this first and then about once a second. It finds the processes that are already
  // running, passes on what the live ones have used, and ends those whose end was lost.
  virtual void rescan() {}

  // With a scope, changes the `variables` and `cgroups` that are wanted.
  virtual void update_options(const CaptureOptions& /*options*/) {}

  // At --detail light, says whether every call is wanted, and not only those in windows. A command
  // may itself be a package to count, so with `counts_packages` and no scope, every call is wanted at first.
  virtual void count_all_calls(bool /*wanted*/) {}

  // Call when the command has ended. Passes on its last events, and what the tasks that are still alive
  // have used so far. No event follows.
  virtual void finish() = 0;

  [[nodiscard]] virtual SourceHealth health() const = 0;

  // The clock that stamps the events, and the same moment as time since 1970. A replay has virtual ones.
  [[nodiscard]] virtual Nanos now() const { return monotonic_now(); }
  [[nodiscard]] virtual Nanos calendar_time() const { return calendar_now(); }
};

// No event comes before the first `drain`.
struct StartedSource {
  std::unique_ptr<Source> source;
  std::string uprobes_refused{};  // The reason, if BPF was to use them only if it could.
};

}  // namespace ktrace::inline model
