#include "analyze/findings/findings.h"

#include "cli/commands.h"
#include "render/findings.h"
#include "store/catalog.h"

namespace ktrace::cli {

int run_findings(const FindingsArguments& arguments) {
  print_table(render::findings_table(analyze::findings(arguments.input.open())), arguments.table);
  return 0;
}

}  // namespace ktrace::cli
