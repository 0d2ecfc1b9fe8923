#include "analyze/graph/plan.h"

#include "cli/commands.h"

namespace ktrace::cli {

int run_plan(const PlanArguments& arguments) {
  Input input;
  if (!arguments.file.empty()) input.files = {arguments.file};
  print_table(input.read([&](const store::Recordings& recordings) {
    analyze::GraphCache graphs;
    return analyze::plan(recordings, arguments.request, graphs);
  }),
              arguments.table);
  return 0;
}

}  // namespace ktrace::cli
