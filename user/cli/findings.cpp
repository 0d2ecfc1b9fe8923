#include "analyze/findings/findings.h"

#include "cli/commands.h"

namespace ktrace {

int run_findings(const FindingsArguments& arguments) {
  print_table(findings(open_recordings(arguments.files)), arguments.table);
  return 0;
}

}  // namespace ktrace
