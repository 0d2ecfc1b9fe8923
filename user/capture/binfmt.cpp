#include "capture/binfmt.h"

#include <elf.h>

#include <cstring>

#include "base/path.h"
#include "base/text.h"

namespace ktrace::capture {
namespace {

bool is_emulator(std::string_view program) {
  return program.starts_with("qemu-") || has_word("rosetta box64 box86 FEX FEXInterpreter", program);
}

}  // namespace

BinfmtFlags binfmt_flags_in(std::string_view auxv) {
  constexpr uint64_t kPreserveArgv0 = 1;  // AT_FLAGS_PRESERVE_ARGV0
  BinfmtFlags flags;
  for (Elf64_auxv_t entry{}; auxv.size() >= sizeof entry; auxv.remove_prefix(sizeof entry)) {
    std::memcpy(&entry, auxv.data(), sizeof entry);
    // The whole value is compared, so that the narrower entries of a 32-bit program do not match.
    flags.preserves_argv0 |= entry.a_type == AT_FLAGS && entry.a_un.a_val == kPreserveArgv0;
    flags.opens_binary |= entry.a_type == AT_EXECFD;
  }
  return flags;
}

// The arguments are: the emulator, the file that it runs, under P the original argv[0], and the rest. If a
// script was executed, that file is the script's interpreter.
void remove_emulator(Executed& executed, BinfmtFlags flags) {
  std::vector<std::string>& argv = executed.argv;
  const size_t added = flags.preserves_argv0 ? 2 : 1;
  if (argv.size() <= added) return;
  if (!flags.preserves_argv0 && !flags.opens_binary && !is_emulator(executed.file_name)) return;
  const bool script = argv[1] != executed.path;
  // The kernel names an interpreter by its path. Anything else is a handler that is itself a script.
  if (script && flags.preserves_argv0 && argv[1] != argv[2]) return;
  executed.script = script;
  executed.file_name = base_name(argv[1]);
  argv.erase(argv.begin(), argv.begin() + static_cast<ptrdiff_t>(added));
}

}  // namespace ktrace::capture
