#include "analyze/diff/diff.h"

#include "cli/commands.h"

namespace ktrace {

int run_diff(const DiffArguments& arguments) {
  std::vector<Gate> gates;
  std::ranges::transform(arguments.gates, std::back_inserter(gates), parse_gate);
  const Diff result = diff(open_recordings({arguments.old_file}), open_recordings({arguments.new_file}),
                           arguments.query, gates);
  print_table(result.table, arguments.table);
  for (const std::string& failure : result.failures) say(failure);
  for (const Error& error : result.unjudged) say(error);
  return !result.unjudged.empty() ? kExitBadInput : !result.failures.empty() ? kExitGateFailed : 0;
}

}  // namespace ktrace
