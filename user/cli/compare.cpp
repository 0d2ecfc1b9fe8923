#include "analyze/compare.h"

#include "cli/commands.h"
#include "record/observe.h"

namespace ktrace::cli {

int run_compare(const CompareArguments& arguments) {
  check_table_output(arguments.table);
  const bool by_compile = arguments.view == "compile";
  record::ObserveOptions options{
      arguments.command, {}, by_compile ? Detail::full : Detail::process, build_identity(arguments.user)};
  for (const int period : arguments.poll_ms) {
    if (std::ranges::count(options.poll_ms, period) == 0) options.poll_ms.push_back(period);
  }
  const record::Observed observed = record::observe(options);
  try {
    if (options.identity) become(*options.identity);
    print_table((by_compile ? analyze::compare_compiles : analyze::compare_sources)(observed.observations),
                arguments.table);
  } catch (const Error& error) {
    say(error);
  }
  record::end_as(observed.wait_status);
}

}  // namespace ktrace::cli
