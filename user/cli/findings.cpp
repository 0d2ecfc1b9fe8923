#include "analyze/findings/findings.h"

#include <unistd.h>

#include "base/capabilities.h"
#include "cli/commands.h"
#include "render/findings.h"
#include "store/catalog.h"

namespace ktrace::cli {

int run_findings(const FindingsArguments& arguments) {
  const Findings found = arguments.input.read([&](const store::Recordings& recordings) {
    return analyze::findings(recordings, nullptr, arguments.package);
  });
  const std::vector<Run>& runs = found.meta.recordings;
  const bool used_bpf = !runs.empty() && runs[0].source == SourceKind::bpf;
  print_table(render::findings_table(found, used_bpf && geteuid() != 0 && !has_file_capabilities()),
              arguments.table);
  return 0;
}

}  // namespace ktrace::cli
