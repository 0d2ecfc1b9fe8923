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

  // These do nothing if the file is gone, or is not a make with symbols. They throw if the kernel refuses.
  void attach(const std::string& path);
  void attach_running(ProcessKey process, pid_t pid, const Executed& executed);

  // A uprobe keeps its file, and so its filesystem, busy. This removes the uprobes of makes that no longer
  // run.
  void release_idle(const std::function<bool(ProcessKey)>& is_alive);

  // Removes the uprobes of files that are being overwritten, where they would break the new program. A file
  // lease blocks the writer until then, so call this often.
  void release_rewritten();

 private:
  struct Probed {
    [[nodiscard]] bool is_unchanged(const struct stat& now) const;

    struct stat status {};
    Fd file;  // Declared before the links, so that the lease outlives them.
    bool leased = false;
    std::vector<Link> links;
    Fd shared_link;
    bool permanent = false;
    std::set<ProcessKey> users;
    Nanos last_used{};
  };

  // Returns null if the file cannot be read. `namespace_pid` is a process in whose mount namespace the file
  // lies, or 0 for a permanent probe.
  Probed* probe(const std::string& path, pid_t namespace_pid);
  static void detach_in_background(std::vector<Probed> files);

  const Probes& probes_;
  std::map<std::pair<dev_t, ino_t>, Probed> files_;
  Nanos next_check_{};
};

}  // namespace ktrace::capture
