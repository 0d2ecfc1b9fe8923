// Turns the probes' records into events. The decoder makes no system calls, so tests can feed it any bytes.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "capture/bpf/lookup_steps.h"
#include "capture/bpf/snapshot_deltas.h"
#include "capture/bpf/usage_reader.h"

namespace ktrace::capture {

class Decoder {
 public:
  Decoder(CaptureOptions options, const Calibration& calibration, EventSink sink);

  void update_options(const CaptureOptions& options) { options_.variables = options.variables; }

  void decode(std::string_view record);

  // Emits the usage that a snapshot adds, and returns the processes in the snapshot. Calls `drain` first,
  // since a thread may have sent a record after the snapshot was taken. With `last`, calls still in progress
  // are counted, and so are the lookups that threads still hold.
  std::vector<ProcessKey> decode_snapshot(std::string_view snapshot, bool last,
                                          const std::function<void()>& drain);

  LookupSteps& steps() { return steps_; }
  [[nodiscard]] SourceHealth health() const;

 private:
  // The pieces that arrive before an exec's own record.
  struct PendingExec {
    std::string strings, cgroup;
    bool stale = false;
  };

  void emit(const kt_header& header, decltype(Event::what)&& what) const;
  void decode_fork(const kt_event& event, std::string_view text);
  void decode_exec(const kt_event& event, std::string_view text);
  void decode_lookup(const kt_event& event, std::string_view text);
  void decode_check(const kt_event& event, std::string_view text);
  void decode_file(const kt_event& event, std::string_view text);
  void decode_name(const kt_event& event, std::string_view text);
  void decode_prerequisites(const kt_header& header, std::string_view text);
  void decode_cwd(const kt_event& event, std::string_view text);
  void decode_sums(std::string_view record);
  void emit_sums(const kt_lookup_sums& table, std::span<const kt_lookup_sum> sums);
  void decode_usage(std::string_view record);
  // Each of these two takes one record off the front of a snapshot. False if it is malformed.
  bool take_held_sums(std::string_view& snapshot, bool last);
  bool take_live_usage(std::string_view& snapshot, bool last, std::vector<ProcessKey>& alive);
  std::optional<kt_lookup_sums> read_sums(std::string_view record);
  std::optional<kt_usage> read_usage(std::string_view record);

  CaptureOptions options_;
  UsageReader usage_;
  EventSink sink_;
  SnapshotDeltas deltas_;
  LookupSteps steps_;
  std::unordered_map<ProcessKey, PendingExec> pending_;
  // By the thread. The usage at an exit waits for the thread's last record, which tells its stolen time.
  std::unordered_map<__u64, kt_usage> exiting_;
  kt_event event_{};
  int64_t malformed_ = 0;
  int64_t cut_targets_ = 0;
};

}  // namespace ktrace::capture
