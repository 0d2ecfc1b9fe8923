// Hands facts to a thread that writes them, so that a slow or full disk never holds up the ring's reader.
#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "base/identity.h"
#include "store/writer.h"

namespace ktrace {

class Spool {
 public:
  Spool(Writer& writer, Run run, std::optional<Identity> owner);
  ~Spool() { stop(); }
  Spool(const Spool&) = delete;
  Spool& operator=(const Spool&) = delete;

  // Past a bound on memory, the fact is dropped and counted.
  void push(Fact&& fact);

  // Writes what has been pushed, with `run`.
  void commit(Run run);

  // Waits for the last commit. Gives the reason if any write failed.
  std::optional<Error> stop();

 private:
  void write_until_stopped();

  Writer& writer_;
  std::optional<Identity> owner_;
  std::mutex mutex_;
  std::condition_variable wake_;
  std::vector<Fact> waiting_;
  size_t waiting_bytes_ = 0;
  Run run_;
  int64_t dropped_ = 0;
  bool due_ = false, stopping_ = false;
  std::optional<Error> failure_;  // The thread's own until it is joined.
  std::thread thread_;
};

}  // namespace ktrace
