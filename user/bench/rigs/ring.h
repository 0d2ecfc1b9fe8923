// An io_uring, with or without a kernel thread that polls it.
#pragma once

#include <liburing.h>

#include "bench/experiment.h"

namespace ktrace::bench {

class Ring {
 public:
  // With a CPU for it, there is a poller.
  Ring(unsigned depth, std::optional<int> poller_cpu);
  // Waits until the poller has gone, since it would spin during the next case.
  ~Ring();
  Ring(const Ring&) = delete;
  Ring& operator=(const Ring&) = delete;

  // Keeps up to `depth` of `count` requests in flight. `prepare` gets an entry, its slot and its number;
  // `check` gets a slot and its result. False if any check failed.
  bool run(size_t count, const auto& prepare, const auto& check) {
    bool right = true;
    for (size_t sent = 0; sent < count || free_.size() < depth_;) {
      for (; sent < count && !free_.empty(); free_.pop_back()) {
        io_uring_sqe* entry = io_uring_get_sqe(&ring_);
        prove(entry != nullptr, "the ring was full");
        prepare(entry, free_.back(), sent++);
        entry->user_data = free_.back();
      }
      submit_and_wait();
      for (io_uring_cqe* done = nullptr; io_uring_peek_cqe(&ring_, &done) == 0;
           io_uring_cqe_seen(&ring_, done)) {
        right &= check(done->user_data, done->res);
        free_.push_back(done->user_data);
      }
    }
    return right;
  }

  bool run_nops(size_t count);

  // Zero if there is no poller.
  [[nodiscard]] Nanos poller_cpu() const;

 private:
  void submit_and_wait();

  io_uring ring_{};
  size_t depth_;
  std::vector<size_t> free_;
  pid_t poller_ = 0;
};

}  // namespace ktrace::bench
