#include "model/syscalls.h"

#include <fmt/format.h>
#include <seccomp.h>

#include <cstdlib>
#include <map>
#include <mutex>

#include "base/handle.h"
#include "model/architecture.h"

namespace ktrace::inline model {
namespace {

struct Member {
  std::string_view name;
  Family family;
  PathArguments arguments;
};

constexpr auto kMembers = std::to_array<Member>({
    {"stat", Family::stat, {-1, 0, -1}},
    {"lstat", Family::stat, {-1, 0, -1}},
    {"stat64", Family::stat, {-1, 0, -1}},
    {"lstat64", Family::stat, {-1, 0, -1}},
    {"oldstat", Family::stat, {-1, 0, -1}},
    {"oldlstat", Family::stat, {-1, 0, -1}},
    {"newfstatat", Family::stat, {0, 1, 3}},
    {"fstatat64", Family::stat, {0, 1, 3}},
    {"statx", Family::stat, {0, 1, 2}},
    {"fstat", Family::fstat, {}},
    {"fstat64", Family::fstat, {}},
    {"oldfstat", Family::fstat, {}},
    {"open", Family::open, {-1, 0, 1}},
    {"creat", Family::open, {-1, 0, -1}},
    {"openat", Family::open, {0, 1, 2}},
    {"openat2", Family::open, {0, 1, 2, true}},
    {"access", Family::access, {-1, 0, -1}},
    {"faccessat", Family::access, {0, 1, -1}},
    {"faccessat2", Family::access, {0, 1, -1}},
    {"readlink", Family::readlink, {-1, 0, -1}},
    {"readlinkat", Family::readlink, {0, 1, -1}},
    {"rename", Family::create, {-1, 1, -1}},
    {"renameat", Family::create, {2, 3, -1}},
    {"renameat2", Family::create, {2, 3, -1}},
    {"link", Family::create, {-1, 1, -1}},
    {"linkat", Family::create, {2, 3, -1}},
    {"symlink", Family::create, {-1, 1, -1}},
    {"symlinkat", Family::create, {1, 2, -1}},
    {"mkdir", Family::create, {-1, 0, -1}},
    {"mkdirat", Family::create, {0, 1, -1}},
    {"mknod", Family::create, {-1, 0, -1}},
    {"mknodat", Family::create, {0, 1, -1}},
    {"unlink", Family::remove, {-1, 0, -1}},
    {"unlinkat", Family::remove, {0, 1, -1}},
    {"execve", Family::exec, {-1, 0, -1}},
    {"execveat", Family::exec, {0, 1, -1}},
    {"exit", Family::exit, {}},
    {"exit_group", Family::exit, {}},
});

// Calls newer than the oldest libseccomp that ktrace builds with. All ABIs number them alike.
constexpr int kFirstRecentNumber = 451;
constexpr auto kRecentNames = std::to_array<std::string_view>({
    "cachestat",        "fchmodat2",      "map_shadow_stack", "futex_wake",        "futex_wait",
    "futex_requeue",    "statmount",      "listmount",        "lsm_get_self_attr", "lsm_set_self_attr",
    "lsm_list_modules", "mseal",          "setxattrat",       "getxattrat",        "listxattrat",
    "removexattrat",    "open_tree_attr", "file_getattr",     "file_setattr",
});

std::string name_of(Abi abi, int number) {
  if (number == kNoCallNumber) return "(unknown)";
  const uint32_t architecture = abi == Abi::compat ? kCompatArchitecture : SCMP_ARCH_NATIVE;
  if (const Handle<char, std::free> name{seccomp_syscall_resolve_num_arch(architecture, number)}) {
    return name.get();
  }
  const auto recent = static_cast<size_t>(number - kFirstRecentNumber);
  return recent < kRecentNames.size() ? std::string(kRecentNames[recent])
                                      : fmt::format("syscall_{:#x}", number);
}

}  // namespace

const Syscall& syscall_named(std::string_view name) {
  static std::mutex mutex;
  static std::map<std::string, Syscall, std::less<>> known;
  const std::lock_guard lock(mutex);
  if (const auto found = known.find(name); found != known.end()) return found->second;
  Syscall call{std::string(name), Family::none, {}, cause_of(name), waits_for_child(name)};
  if (const auto* member = std::ranges::find(kMembers, name, &Member::name); member != kMembers.end()) {
    call.family = member->family;
    call.arguments = member->arguments;
    if (is_lookup(call.family) && call.family != Family::fstat) call.cause = Cause::lookup;
  }
  return known.emplace(name, std::move(call)).first->second;
}

const Syscall& syscall_numbered(Abi abi, int number) { return syscall_named(name_of(abi, number)); }

bool is_lookup(Family family) { return family >= Family::stat && family <= Family::readlink; }

void merge_calls(std::vector<CallCount>& into, std::span<const CallCount> more) {
  for (const CallCount& count : more) {
    const auto found = std::ranges::find(into, count.call, &CallCount::call);
    if (found == into.end()) {
      into.push_back(count);
    } else {
      *found += count;
    }
  }
}

void begin_lookup_counts(Counters& counters) {
  using enum Counter;
  for (const Counter counter :
       {stat, stat_failed, fstat, open, open_failed, access, access_failed, readlink, readlink_failed}) {
    counters.add(counter, 0);
  }
}

void begin_call_counts(Counters& counters) {
  begin_lookup_counts(counters);
  counters.add(Counter::syscalls, 0);
  counters.add(Counter::errors, 0);
}

void count_lookup(Counters& counters, const CallCount& count, bool variant) {
  const auto add = [&](Counter all, Counter failed) {
    counters.add(all, count.calls);
    counters.add(failed, variant ? 0 : count.errors);
  };
  const Family family = count.call->family;
  if (family == Family::fstat || (family == Family::stat && variant)) {
    counters.add(Counter::fstat, count.calls);
  } else if (family == Family::stat) {
    add(Counter::stat, Counter::stat_failed);
  } else if (family == Family::open) {
    add(Counter::open, Counter::open_failed);
  } else if (family == Family::access) {
    add(Counter::access, Counter::access_failed);
  } else if (family == Family::readlink) {
    add(Counter::readlink, Counter::readlink_failed);
  }
}

void count_time(Counters& counters, const CallCount& count, bool variant) {
  const Syscall& call = *count.call;
  const Cause cause = !variant ? call.cause : call.family == Family::stat ? Cause::io : Cause::lookup;
  counters.add(counter_of(cause), count.cpu.count());
  counters.add(call.waits_for_child ? Counter::child_wait_ns : Counter::wait_ns, count.wait.count());
}

}  // namespace ktrace::inline model
