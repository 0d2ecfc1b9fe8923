// Sees through an emulator that binfmt_misc started, such as qemu-user. The kernel puts it before the
// program's arguments just as it does a script's interpreter, and keeps no record of which it was. An
// emulator is known by the flags of its registration, or else by its name.
#pragma once

#include "model/events.h"

namespace ktrace::capture {

// The flags of a binfmt_misc registration that show in the new program. A script has neither.
struct BinfmtFlags {
  bool preserves_argv0 = false;  // P
  bool opens_binary = false;     // O, which C implies
};

// `auxv` is the content of /proc/PID/auxv.
BinfmtFlags binfmt_flags_in(std::string_view auxv);

// Takes an exec that looks like a script's. If an emulator runs it, makes it read as it would natively.
void remove_emulator(Executed& executed, BinfmtFlags flags);

}  // namespace ktrace::capture
