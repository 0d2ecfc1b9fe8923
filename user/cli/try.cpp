#include <sys/wait.h>

#include "cli/commands.h"
#include "render/trial_results.h"
#include "trial/interruption.h"

namespace ktrace::cli {

int run_try(const TryArguments& arguments) {
  trial::TrialOptions options = arguments.options;
  options.command = arguments.command;
  options.identity = build_identity(arguments.user);
  record::check_request(options.source);
  {
    const ScopedFileIdentity acting(options.identity);
    check_table_output(arguments.table);
  }
  const trial::TrialOutcome outcome = trial::run_trials(options);
  trial::stop_catching_interruptions();
  if (options.identity) become(*options.identity);
  print_table(render::trial_table(outcome.results), arguments.table);
  if (outcome.signal != 0) record::end_as(W_EXITCODE(0, outcome.signal));
  if (outcome.error) throw Error(*outcome.error);
  return 0;
}

}  // namespace ktrace::cli
