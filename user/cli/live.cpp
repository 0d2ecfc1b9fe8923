#include "record/live.h"

#include "base/files.h"
#include "base/text.h"
#include "cli/commands.h"

namespace ktrace::cli {

int run_live(const record::LiveOptions& options) {
  record::record_live(options, [](const std::string& description) {
    write_all(STDERR_FILENO, "ready: " + printable(description) + "\n");
  });
  return 0;
}

}  // namespace ktrace::cli
