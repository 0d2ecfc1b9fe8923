// Hands facts to a thread that writes them, so that a slow or full disk never holds up the ring's reader.
//
// What it accepts it keeps, and tries again, until that is written. Past a bound on memory it refuses facts
// instead, so each loss is known at once and is counted exactly.
#pragma once

#include <condition_variable>
#include <deque>
#include <mutex>
#include <span>
#include <thread>

#include "base/error.h"
#include "base/identity.h"
#include "model/facts.h"
#include "model/run.h"

namespace ktrace::record {

class Spool {
 public:
  // These run on the spool's thread. `write` writes all or nothing, and throws an Error for nothing.
  struct Destination {
    std::function<void(std::span<const Fact>, const Run&)> write;
    std::function<void()> close;
  };

  Spool(Destination destination, Run run, std::optional<Identity> owner);
  ~Spool() { stop(); }
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  void push(Fact&& fact);

  // Calls `push_live`, none of whose facts is refused, and tells it whether any has been since it last ran.
  // While the spool is full it does nothing and gives false, unless this is the `last` time.
  bool refresh(bool last, const std::function<void(bool after_loss)>& push_live);

  // Writes what has been pushed, with `run`. After a finished one, commit the next segment's before any push.
  void commit(Run run);

  // The facts that were refused, by the reason. The caller adds them to its run.
  [[nodiscard]] Losses losses() const;
  // Why the latest write failed, if it did.
  [[nodiscard]] std::optional<Error> trouble() const;

  // Waits for the last commit. Gives the reason if a failure to write has lost anything.
  std::optional<Error> stop();

 private:
  struct Batch {
    std::vector<Fact> facts;
    size_t bytes = 0;
    Run run;
  };

  void seal();
  void write_until_stopped();
  bool write_sealed(std::unique_lock<std::mutex>& lock);
  void give_up();

  Destination destination_;
  std::optional<Identity> owner_;
  mutable std::mutex mutex_;
  std::condition_variable wake_;
  Batch filling_;
  std::deque<Batch> sealed_;
  size_t waiting_bytes_ = 0;
  Losses losses_;
  bool refreshing_ = false, refused_ = false, due_ = false, committed_ = false, stopping_ = false;
  std::optional<Error> trouble_, cause_of_loss_;
  std::thread thread_;
};

}  // namespace ktrace::record
