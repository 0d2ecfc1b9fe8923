// Carries a recording from its source to its destination:
//
//   Source --events--> Attributor --masked facts--> Spool --(writer thread)--> Destination
//
// `ktrace -- CMD`, `ktrace live`, `ktrace compare` and the replay tool each choose those two ends and a rule
// for stopping. They call set_source, fill in run(), and then call start_clock, start, run_until and stop.
// The steps are separate so that a caller can put its own in between.
#pragma once

#include <functional>
#include <memory>
#include <optional>

#include "attribute/attributor.h"
#include "model/source.h"
#include "record/host_access.h"
#include "record/spool.h"

namespace ktrace::record {

struct PipelineOptions {
  attribute::Arguments arguments = attribute::Arguments::safe;
  attribute::PackageRules rules{};
  std::vector<std::string> counted_packages{};  // The globs of --count-package.
  HostAccess host;
  SpoolOptions spool{};
  std::optional<Nanos> commit_every{};  // Without it, the only commit is the last.
  // With this the recording is live: a series of segments, each of which ends after so long or when it is
  // full.
  std::optional<Nanos> segment_time{};
  bool for_comparison = false;  // Leaves out blame, and all warnings but the source's own.
};

// Any may be left empty. All run on the pipeline's thread.
struct PipelineHooks {
  std::function<void(const Fact&)> on_fact{};          // Also sees the facts that the spool then refuses.
  std::function<void(Run&)> annotate{};                // Adds to the run that is about to be committed.
  std::function<void(const Run& totals)> on_commit{};  // After each commit but the last.
  std::function<void()> on_new_segment{};              // Before the segment's first fact.
};

// Waits until the source's descriptor is readable, or for a short while. Gives true to end the recording.
// `next_commit` is on the source's clock.
using StopRule = std::function<bool(int wake_descriptor, Nanos next_commit)>;

class Pipeline {
 public:
  explicit Pipeline(PipelineOptions options, PipelineHooks hooks = {});
  Pipeline(const Pipeline&) = delete;
  Pipeline& operator=(const Pipeline&) = delete;
  ~Pipeline() = default;

  // The source must send its events to `apply`.
  void set_source(std::unique_ptr<Source> source) { source_ = std::move(source); }
  // Fixes the moment from which the recording's times count, by default now, and gives it.
  Nanos start_clock(std::optional<Nanos> origin = {});
  // Starts the writer thread. The destination must be open, and must last until `stop`.
  void start(Destination& destination);

  void apply(const Event& event) { attributor_->apply(event); }

  // Passes events on until the rule ends the recording, and makes the last commit. Gives the run, with the
  // losses and overhead of all segments together.
  Run run_until(const StopRule& should_stop);

  void close_source() { source_.reset(); }
  // Waits for the writer thread. Gives the error if a failed write lost any facts.
  std::optional<Error> stop() { return spool_ ? spool_->stop() : std::nullopt; }

  // What each commit starts from. In a live recording it describes the current segment.
  Run& run() { return run_; }
  attribute::Masker& masker() { return masker_; }
  attribute::Attributor& attributor() { return *attributor_; }
  Source& source() { return *source_; }
  [[nodiscard]] std::optional<Error> write_error() const { return spool_->write_error(); }

 private:
  void on_fact(Fact&& fact);
  void follow_counted_packages();
  Run commit(bool last);
  void publish_live_state(bool last);
  [[nodiscard]] Run totals_at(Nanos now);
  void begin_segment(Nanos now, const Run& totals);

  PipelineOptions options_;
  PipelineHooks hooks_;
  attribute::Masker masker_;
  Run run_;
  Run totals_before_segment_;
  Nanos origin_{};
  std::optional<capture::HostTime> cpu_times_at_segment_start_;
  bool publishing_ = false;        // No fact may be refused just now.
  bool needs_repeat_ = false;      // The destination may lack facts that live images refer to.
  bool counts_all_calls_ = false;  // What the source was last asked for.
  Destination* destination_ = nullptr;
  std::optional<Spool> spool_;
  std::optional<attribute::Attributor> attributor_;
  std::unique_ptr<Source> source_;
};

}  // namespace ktrace::record
