#include "cli/commands.h"
#include "top/own_recorder.h"
#include "top/screen.h"

namespace ktrace {

int run_top(const LiveOptions& options) {
  constexpr const char* kServiceFolder = "/var/lib/ktrace";
  require_terminal();
  const bool whole_host = !options.scope.cgroup && !options.scope.pid && !options.scope.user;
  if (!options.folder.path.empty()) {
    show_top(options.folder.path);
  } else if (whole_host && is_being_recorded(kServiceFolder)) {
    show_top(kServiceFolder);
  } else {
    show_top(OwnRecorder(options).folder());
  }
  return 0;
}

}  // namespace ktrace
