#include "capture/start.h"

#include <sys/resource.h>

#include "capture/bpf/bpf_source.h"
#include "capture/connector/connector_source.h"
#include "capture/proc/proc_source.h"
#include "capture/ptrace/ptrace_source.h"

namespace ktrace::capture {
StartedSource start_source(const WatchRequest& watch, EventSink sink) {
  switch (watch.kind) {
    case SourceKind::ptrace:
      return start_ptrace(watch, std::move(sink));
    case SourceKind::connector:
      return start_connector(watch, std::move(sink));
    case SourceKind::proc:
      return start_polling(watch, std::move(sink));
    case SourceKind::bpf:
    case SourceKind::automatic:
      break;
  }
  return start_bpf(watch, std::move(sink));
}

void raise_priority() {
  constexpr int kNiceness = -15;
  setpriority(PRIO_PROCESS, 0, kNiceness);
}

}  // namespace ktrace::capture
