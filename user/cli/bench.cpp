#include "cli/commands.h"
#include "record/command.h"

namespace ktrace {

int run_bench(const BenchArguments& arguments) {
  check_table_output(arguments.table);
  const Benched benched = bench(arguments.options);
  // A part of a run does not replace a saved one.
  print_table(benched.table, benched.stopped_by != 0
                                 ? TableArguments{arguments.table.format, "", arguments.table.top}
                                 : arguments.table);
  if (benched.stopped_by != 0) end_as(benched.stopped_by);
  return 0;
}

}  // namespace ktrace
