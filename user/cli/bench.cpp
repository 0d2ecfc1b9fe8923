#include "base/error.h"
#include "cli/commands.h"
#include "record/command.h"

namespace ktrace::cli {

int run_bench(const BenchArguments& arguments) {
  check_table_output(arguments.table);
  const bench::BenchOutcome outcome = bench::bench(arguments.options);
  // An interrupted run must not replace a saved result.
  print_table(outcome.table, outcome.stopped_by != 0
                                 ? TableArguments{arguments.table.format, "", arguments.table.top}
                                 : arguments.table);
  if (outcome.stopped_by == 0) return 0;
  if (!arguments.table.output.empty() && arguments.table.output != "-")
    say("the run was interrupted, so " + arguments.table.output + " was not written");
  record::end_as(outcome.stopped_by);
}

}  // namespace ktrace::cli
