// Loads the BPF programs that a level of detail needs, and attaches them.
#pragma once

#include <bpf/libbpf.h>

#include <span>
#include <string_view>
#include <vector>

#include "abi.h"
#include "base/handle.h"
#include "model/source.h"

struct ktrace_bpf;

namespace ktrace {

using Link = Handle<bpf_link, bpf_link__destroy>;

class Probes {
 public:
  explicit Probes(const CaptureOptions& options);

  [[nodiscard]] bpf_program* program(const char* name) const;
  [[nodiscard]] int map(const char* name) const;

  // Events that the probes could not deliver, by the reason.
  [[nodiscard]] std::map<std::string, int64_t> losses() const;

  // A whole kt_usage for each traced thread that is alive.
  [[nodiscard]] std::optional<std::string> snapshot() const;

 private:
  void attach(const char* name);

  std::unique_ptr<ktrace_bpf, void (*)(ktrace_bpf*)> skeleton_;
  std::vector<Link> links_;
};

}  // namespace ktrace
