#include "analyze/views.h"
#include "cli/commands.h"

namespace ktrace {

int run_report(const ReportArguments& arguments) {
  const auto files = arguments.files.empty() ? std::vector<std::string>{kDefaultRecording} : arguments.files;
  print_table(report(open_recordings(files), arguments.query), arguments.table);
  return 0;
}

}  // namespace ktrace
