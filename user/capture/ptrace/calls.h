// Counts the calls of stopped threads, and reads the paths that blame and inference need. The rules are
// those of bpf/syscalls.h and bpf/lookups.h, so that both sources give the same numbers.
#pragma once

#include "capture/ptrace/tracee.h"
#include "model/source.h"

namespace ktrace::capture {

class CallReader {
 public:
  CallReader(const CaptureOptions& options, EventSink sink)
      : measures_(measures_of(options.detail)),
        all_paths_(options.all_paths),
        seccomp_(options.seccomp),
        sink_(std::move(sink)) {}

  void enter(Tracee& tracee, Abi abi, uint64_t number, const uint64_t* arguments);
  void leave(Tracee& tracee, int64_t result);
  // Counts a call that will not return, or not before the recording ends.
  void abandon(Tracee& tracee);

  void update_directory(const Tracee& tracee, bool force = false);

  // `link` is one of /proc/PID.
  void maybe_send_file(const Tracee& tracee, std::string_view link, FilesUsed::How how);
  // Takes the usage that has not been reported yet.
  UsageDelta take_used(TracedProcess& process) const;

  [[nodiscard]] Losses losses() const {
    return {{Loss::hidden_paths, unread_paths_}, {Loss::hidden_stat_kind, guessed_stats_}};
  }

 private:
  bool is_by_descriptor(const Tracee& tracee, const Syscall& call);
  bool is_variant(const Tracee& tracee, const Syscall& call, int64_t result);
  void count(TracedProcess& process, const Syscall& call, bool failed, bool variant) const;
  void maybe_send_lookup(const Tracee& tracee, const Syscall& call, int64_t result);
  void maybe_send_touched_path(const Tracee& tracee, const Syscall& call, int64_t result);
  void send_file_use(const Tracee& tracee, const Syscall& call, int64_t result);
  void maybe_send_message(const Tracee& tracee, const Syscall& call, int64_t written);
  std::string read_path(const Tracee& tracee, const Syscall& call);

  Measures measures_;
  bool all_paths_, seccomp_;
  EventSink sink_;
  std::array<std::array<const Syscall*, kNoCallNumber + 1>, 2> known_{};
  int64_t unread_paths_ = 0, guessed_stats_ = 0;
};

}  // namespace ktrace::capture
