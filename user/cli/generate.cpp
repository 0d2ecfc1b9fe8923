#include "cli/commands.h"

namespace ktrace::cli {

int run_generate(std::span<const CommandHelp> commands, const std::string& what) {
  const auto write = what == "man"    ? write_man_page
                     : what == "bash" ? write_bash_completions
                                      : write_zsh_completions;
  write_output({}, FileAccess::anyone, [&](std::ostream& out) { write(out, commands); });
  return 0;
}

}  // namespace ktrace::cli
