#include "base/error.h"
#include "cli/commands.h"
#include "record/command.h"

namespace ktrace::cli {

int run_bench(const BenchArguments& arguments) {
  check_table_output(arguments.table);
  const bench::Benched benched = bench::bench(arguments.options);
  // A part of a run does not replace a saved one.
  print_table(benched.table, benched.stopped_by != 0
                                 ? TableArguments{arguments.table.format, "", arguments.table.top}
                                 : arguments.table);
  if (benched.stopped_by == 0) return 0;
  if (!arguments.table.output.empty() && arguments.table.output != "-")
    say("the run was interrupted, so " + arguments.table.output + " was not written");
  record::end_as(benched.stopped_by);
}

}  // namespace ktrace::cli
