// Recognises an emulator that binfmt_misc started, such as qemu-user, so that the emulated program is
// reported instead. The kernel puts an emulator before the program's arguments just as it does a script's
// interpreter, and keeps no record of which it was. So an emulator is recognised by the flags of its
// registration, or else by its name.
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

// For an exec that looks like a script's: if an emulator runs it, rewrites `executed` as if the program ran
// natively.
void remove_emulator(Executed& executed, BinfmtFlags flags);

}  // namespace ktrace::capture
