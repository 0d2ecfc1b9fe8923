#include "base/capabilities.h"
#include "cli/commands.h"
#include "top/own_recorder.h"
#include "top/screen.h"

namespace ktrace::cli {

int run_top(const record::LiveOptions& options) {
  constexpr const char* kServiceFolder = "/var/lib/ktrace";
  top::require_terminal();
  const bool whole_host = !options.scope.cgroup && !options.scope.pid && !options.scope.user;
  std::string folder = options.folder.path;
  if (folder.empty() && whole_host && record::is_being_recorded(kServiceFolder)) folder = kServiceFolder;
  if (folder.empty()) {
    top::show_top(top::OwnRecorder(options).folder());
  } else {
    if (has_file_capabilities()) drop_capabilities(kEveryCapability);
    top::show_top(folder);
  }
  return 0;
}

}  // namespace ktrace::cli
