#pragma once

#include <memory>
#include <string>
#include <vector>

#include "model/source.h"

namespace ktrace {

struct BpfStart {
  std::unique_ptr<Source> source;
  std::string uprobes_refused;  // The reason, if names were `auto` and the kernel allows no uprobe.
};

// Loads and attaches. `makes` are probed now; any other make is probed when it is first seen to run.
BpfStart start_bpf(const CaptureOptions& options, const std::vector<std::string>& makes, EventSink sink);

}  // namespace ktrace
