#include "analyze/graph/plan.h"

#include "cli/commands.h"

namespace ktrace::cli {

int run_plan(const PlanArguments& arguments) {
  Input input;
  if (!arguments.file.empty()) input.files = {arguments.file};
  print_table(input.read([&](const store::Recordings& recordings) {
    return analyze::plan(recordings, arguments.request);
  }),
              arguments.table);
  return 0;
}

}  // namespace ktrace::cli
