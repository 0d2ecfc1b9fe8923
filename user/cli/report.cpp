#include "analyze/views.h"
#include "cli/commands.h"
#include "store/catalog.h"

namespace ktrace {

int run_report(const ReportArguments& arguments) {
  print_table(report(open_recordings(arguments.input.files, arguments.input.period), arguments.query),
              arguments.table);
  return 0;
}

}  // namespace ktrace
