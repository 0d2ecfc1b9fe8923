#include "cli/commands.h"
#include "render/clickhouse.h"

namespace ktrace::cli {

int run_generate(std::span<const CommandHelp> commands, const std::string& what) {
  if (what == "clickhouse") {
    write_output({}, FileAccess::anyone, render::write_clickhouse_schema);
    return 0;
  }
  const auto write = what == "man"    ? write_man_page
                     : what == "bash" ? write_bash_completions
                                      : write_zsh_completions;
  write_output({}, FileAccess::anyone, [&](std::ostream& out) { write(out, commands); });
  return 0;
}

}  // namespace ktrace::cli
