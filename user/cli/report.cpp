#include "analyze/views.h"
#include "cli/commands.h"

namespace ktrace {

int run_report(const ReportArguments& arguments) {
  print_table(report(open_recordings(arguments.files), arguments.query), arguments.table);
  return 0;
}

}  // namespace ktrace
