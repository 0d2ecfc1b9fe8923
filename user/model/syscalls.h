// System calls by name, and the families that reports count them in.
#pragma once

#include <cstdint>
#include <span>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"
#include "model/causes.h"
#include "model/counters.h"

namespace ktrace::inline model {

enum class Abi : uint8_t { native, compat };

enum class Family : uint8_t { none, stat, fstat, open, access, readlink, create, remove, exec, exit };

// Which of a call's arguments are its directory, path and flags; -1 if it has none.
struct PathArguments {
  int8_t dir = -1, path = -1, flags = -1;
  bool flags_by_pointer = false;  // The argument points to 64 bits of flags, as openat2's does.
};

struct Syscall {
  std::string name;  // As strace spells it.
  Family family = Family::none;
  PathArguments arguments;
  Cause cause = Cause::other;
  bool waits_for_child = false;
};

// One object a name, which lives as long as the program, so addresses can be compared.
const Syscall& syscall_named(std::string_view name);
inline constexpr int kNoCallNumber = 0xfff;  // Stands for any number out of range.
const Syscall& syscall_numbered(Abi abi, int number);

bool is_lookup(Family family);

struct CallCount {
  const Syscall* call = nullptr;
  int64_t calls = 0;
  int64_t errors = 0;
  Nanos cpu{}, wait{};  // 0 unless calls were timed.

  CallCount& operator+=(const CallCount& more) {
    calls += more.calls;
    errors += more.errors;
    cpu += more.cpu;
    wait += more.wait;
    return *this;
  }
  bool operator==(const CallCount&) const = default;
};

void merge_calls(std::vector<CallCount>& into, std::span<const CallCount> more);

// Marks the lookup families as measured, so that they read 0 and not null.
void begin_lookup_counts(Counters& counters);
// The same, and `syscalls` and `errors` too.
void begin_call_counts(Counters& counters);

// `variant` is a stat by descriptor, a readlink that failed only because the file is not a link, or a
// failed exec.
void count_lookup(Counters& counters, const CallCount& count, bool variant);
void count_time(Counters& counters, const CallCount& count, bool variant);

}  // namespace ktrace::inline model
