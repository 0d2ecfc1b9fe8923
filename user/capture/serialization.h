// How events, and the other types that cross to a helper process, are written with cereal.
#pragma once

#include <cereal/archives/binary.hpp>
#include <cereal/types/chrono.hpp>
#include <cereal/types/map.hpp>
#include <cereal/types/memory.hpp>
#include <cereal/types/optional.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/variant.hpp>
#include <cereal/types/vector.hpp>

#include "model/source.h"

// cereal finds each function in the namespace of its type.
namespace ktrace::inline model {

// Naming every member in a structured binding makes a new one a compile error here.
#define KTRACE_MEMBERS(Type, ...)                                                       \
  template <typename Archive>                                                           \
  void serialize(Archive& archive, Type& it) { /* NOLINT(bugprone-macro-parentheses) */ \
    auto& [__VA_ARGS__] = it;                                                           \
    archive(__VA_ARGS__);                                                               \
  }

KTRACE_MEMBERS(MakeJob, shell_function, target)
KTRACE_MEMBERS(Forked, parent, job, earlier)
KTRACE_MEMBERS(Executed, path, file_name, argv, variables, argv_cut, script, stdout_captured, other_root,
               cgroup, stdin_pipe, stdout_inode)
KTRACE_MEMBERS(ChangedDirectory, cwd)
KTRACE_MEMBERS(FileTouched, written, path, outcome, modified, size_bytes)
KTRACE_MEMBERS(File, path, size_bytes, inode, modified)
KTRACE_MEMBERS(FilesUsed::Use, file, how, times, cpu)
KTRACE_MEMBERS(FilesUsed, uses)
KTRACE_MEMBERS(NameChanged, change, path, base)
KTRACE_MEMBERS(PrerequisitesRead::Entry, depth, marked, name)
KTRACE_MEMBERS(PrerequisitesRead, entries)
KTRACE_MEMBERS(MemoryHeld, own_bytes, inherited_bytes, shared_bytes, left_bytes)
KTRACE_MEMBERS(Logged, text)
KTRACE_MEMBERS(LookedUp, path, base, family, outcome, stands_for, cpu, slept)
// An archive holds each shared step once.
KTRACE_MEMBERS(LookupStep, previous, path, family, outcome, misses, fingerprint)
KTRACE_MEMBERS(LookupsSummed::Sum, step, times, cpu)
KTRACE_MEMBERS(LookupsSummed, base, searches, files)
KTRACE_MEMBERS(WindowCalls, window, calls, counts, bare_call_ns, call_added_ns, sample_period_ns)
KTRACE_MEMBERS(UsageDelta, counters, calls, windows)
KTRACE_MEMBERS(ThreadExited, wait_status, name, oom)
KTRACE_MEMBERS(Event, process, pid, time, what)
KTRACE_MEMBERS(CaptureOptions, detail, names, variables, all_paths, poll_ms, seccomp, wake_per_event, cgroups,
               ring_bytes, counts_packages)
KTRACE_MEMBERS(Scope, kind, id, cgroup)
KTRACE_MEMBERS(WatchRequest, kind, options, command, makes, scope)
KTRACE_MEMBERS(Warning, kind, numbers, words, label)
KTRACE_MEMBERS(SourceHealth, lost, warnings, costs, overhead)

template <typename T>
concept PlainBytes = std::same_as<T, Counters> || std::same_as<T, Costs> || std::same_as<T, ThreadStarted> ||
    std::same_as<T, ThreadGone>;

template <typename Archive, PlainBytes T>
void serialize(Archive& archive, T& it) {
  static_assert(std::is_trivially_copyable_v<T>);
  if constexpr (!std::is_empty_v<T>) archive(cereal::binary_data(&it, sizeof it));
}

template <typename Archive>
void serialize(Archive& archive, CallCount& it) {
  std::string name = Archive::is_saving::value ? it.call->name : "";
  archive(name, it.calls, it.errors, it.cpu, it.wait);
  if (Archive::is_loading::value) it.call = &syscall_named(name);
}

}  // namespace ktrace::inline model
