// Puts the uprobes of bpf/make.h on each make executable. They attach to a file, not to a process.
#pragma once

#include <sys/types.h>

#include <set>
#include <string>
#include <utility>
#include <vector>

#include "capture/bpf/probes.h"

namespace ktrace {

inline constexpr auto kUprobeMulti = static_cast<bpf_attach_type>(48);

class MakeProbes {
 public:
  explicit MakeProbes(const Probes& probes) : probes_(probes) {}
  ~MakeProbes();
  MakeProbes(const MakeProbes&) = delete;
  MakeProbes& operator=(const MakeProbes&) = delete;

  // Does nothing if the file is gone, or is not a make with its symbols. Throws if the kernel refuses.
  void attach(const std::string& path);

 private:
  const Probes& probes_;
  std::set<std::pair<dev_t, ino_t>> seen_;
  std::vector<Link> links_;
  std::vector<Fd> shared_links_;
};

}  // namespace ktrace
