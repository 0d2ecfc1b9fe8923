// Puts the uprobes of bpf/make.h on each make executable. They attach to a file, not to a process.
#pragma once

#include <sys/stat.h>

#include <map>
#include <set>
#include <string>
#include <utility>
#include <vector>

#include "capture/bpf/probes.h"

namespace ktrace::capture {

inline constexpr auto kUprobeMulti = static_cast<bpf_attach_type>(48);

class MakeProbes {
 public:
  explicit MakeProbes(const Probes& probes) : probes_(probes) {}
  ~MakeProbes();
  MakeProbes(const MakeProbes&) = delete;
  MakeProbes& operator=(const MakeProbes&) = delete;

  // These do nothing if the file is gone, or is not a make with its symbols. They throw if the kernel
  // refuses.
  void attach(const std::string& path);
  void attach_running(ProcessKey process, pid_t pid, const Executed& executed);

  // A probe keeps its file, and so its filesystem, in use. This frees those of makes that no longer run.
  void release_idle(const std::function<bool(ProcessKey)>& is_alive);

  // A probe on a file that is overwritten would break the new program. A lease makes the writer wait for
  // this, so call it often.
  void release_rewritten();

 private:
  struct Probed {
    [[nodiscard]] bool is_unchanged(const struct stat& now) const;

    struct stat status {};
    Fd file;  // It outlives the links, with its lease.
    bool leased = false;
    std::vector<Link> links;
    Fd shared_link;
    bool lasting = false;
    std::set<ProcessKey> users;
    Nanos last_used{};
  };

  // Null if the file cannot be read. `viewer` is a process in whose mounts it lies, or 0 for a lasting probe.
  Probed* probe(const std::string& path, pid_t viewer);
  static void take_down(std::vector<Probed> files);

  const Probes& probes_;
  std::map<std::pair<dev_t, ino_t>, Probed> files_;
  Nanos next_check_{};
};

}  // namespace ktrace::capture
