// Hands facts from the pipeline's thread to a writer thread, so that a slow or full disk never delays the
// reading of events.
//
// An accepted fact stays in memory, and its write is retried, until it is stored. Past a limit on memory the
// spool refuses new facts instead, so each loss is known at once and is counted exactly.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <optional>
#include <thread>
#include <vector>

#include "base/error.h"
#include "base/identity.h"
#include "record/destination.h"

namespace ktrace::record {

struct SpoolOptions {
  std::optional<Identity> owner{};    // The writer thread uses this user's rights over files.
  std::optional<size_t> max_bytes{};  // By default 12 MiB, and more if the run has over 32 cores.
  // Waits for a slow destination, and refuses facts only while its writes fail. This suits a source that can
  // be paused. It also makes the batches, and so the sizes of segments, independent of timing.
  bool lossless = false;
};

// Only the thread that runs the pipeline may call its methods.
class Spool {
 public:
  Spool(Destination& destination, Run run, SpoolOptions options);
  ~Spool() { stop(); }
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  // False if the fact was refused, and counted as lost.
  [[nodiscard]] bool push(Fact&& fact);
  // Accepts the fact even past the limit on memory.
  void force(Fact&& fact);
  // False while `push` refuses. A lossless spool first waits for all that has been committed to be written.
  [[nodiscard]] bool has_room();

  // Writes what has been pushed, with `run`. After a finished run, commit the next segment's before any push.
  void commit(Run run);

  // The facts that were refused, by reason. The caller adds them to its run.
  [[nodiscard]] const Losses& losses() const { return losses_; }
  // Why the latest write failed, if it did.
  [[nodiscard]] std::optional<Error> write_error() const;

  // Waits for the last commit, and closes the destination. Gives the error if a failed write lost any facts.
  std::optional<Error> stop();

 private:
  struct Batch {
    std::vector<Fact> facts;
    size_t bytes = 0;
    Run run;
  };
  using Lock = std::unique_lock<std::mutex>;

  // Call these with the mutex held.
  [[nodiscard]] bool is_full() const { return queued_bytes_ > max_bytes_; }
  void append(Fact&& fact);
  void seal();
  void wait_for_writer(Lock& lock);

  // These run on the writer thread.
  void write_until_stopped();
  bool write_sealed(Lock& lock);
  void give_up();

  const SpoolOptions options_;
  const size_t max_bytes_;

  // Owned by the pipeline's thread.
  Losses losses_;
  std::optional<Error> first_refusal_error_;

  // Owned by the writer thread, until `stop` has joined it.
  Destination& destination_;
  std::optional<Error> final_error_;

  // Guarded by the mutex. But the writer thread owns the first sealed batch while it writes that.
  mutable std::mutex mutex_;
  std::condition_variable work_ready_, writer_idle_;
  Batch filling_;
  std::deque<Batch> sealed_;
  size_t queued_bytes_ = 0;
  bool write_due_ = false, writing_ = false;
  bool filling_committed_ = false;  // The writer is to seal `filling_` once it has caught up.
  bool stopping_ = false;
  std::optional<Error> write_error_;

  std::thread writer_thread_;  // Last, so that it starts after all that it uses.
};

}  // namespace ktrace::record
