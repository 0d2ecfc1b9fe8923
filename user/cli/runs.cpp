#include "analyze/runs.h"

#include "cli/commands.h"

namespace ktrace::cli {

int run_runs(const TableArguments& arguments) {
  print_table(analyze::runs_table(store::runs_here()), arguments);
  return 0;
}

}  // namespace ktrace::cli
