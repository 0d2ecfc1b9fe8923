#include "bench/rigs/ring.h"

#include <filesystem>
#include <numeric>
#include <thread>

#include "base/files.h"
#include "base/text.h"
#include "capture/procfs/stat.h"

namespace ktrace::bench {
namespace {

using namespace std::chrono_literals;

// Longer than the poller takes over a cached read, and far shorter than a disk does.
constexpr auto kLongestSpin = 10us;

pid_t find_poller() {
  for (const auto& entry : std::filesystem::directory_iterator("/proc/self/task")) {
    if (line_after(entry.path() / "comm", "iou-sqp-"))
      return static_cast<pid_t>(parse_number(entry.path().filename().native()).value_or(0));
  }
  return 0;
}

}  // namespace

Ring::Ring(unsigned depth, std::optional<int> poller_cpu) : depth_(depth), free_(depth) {
  std::iota(free_.begin(), free_.end(), 0);
  io_uring_params params{};
  if (poller_cpu) {
    params.flags = IORING_SETUP_SQPOLL | IORING_SETUP_SQ_AFF;
    params.sq_thread_cpu = static_cast<__u32>(*poller_cpu);
    params.sq_thread_idle = 10;  // Milliseconds.
  }
  // The poller frees a batch's entries only after it may have completed them.
  if (const int error = io_uring_queue_init_params(2 * depth, &ring_, &params))
    throw system_error("cannot set up an io_uring", -error,
                       "see CONFIG_IO_URING, kernel.io_uring_disabled and any seccomp profile");
  // The poller takes its name when it first runs.
  if (poller_cpu && run_nops(1)) poller_ = find_poller();
}

Ring::~Ring() {
  io_uring_queue_exit(&ring_);
  const std::string poller = capture::proc_path(poller_, "");
  for (int tries = 0; poller_ != 0 && tries < 2000 && access(poller.c_str(), F_OK) == 0; ++tries)
    std::this_thread::sleep_for(1ms);
}

bool Ring::run_nops(size_t count) {
  return run(
      count, [](io_uring_sqe* entry, size_t /*slot*/, size_t /*number*/) { io_uring_prep_nop(entry); },
      [](size_t /*slot*/, int result) { return result == 0; });
}

Nanos Ring::poller_cpu() const { return poller_ != 0 ? thread_cpu_now(poller_) : Nanos(); }

// With a poller, the point is to make no call at all.
void Ring::submit_and_wait() {
  if (poller_ != 0) {
    io_uring_submit(&ring_);
    for (const Nanos limit = monotonic_now() + kLongestSpin; monotonic_now() < limit;) {
      if (io_uring_cq_ready(&ring_) > 0) return;
    }
  }
  const int result = io_uring_submit_and_wait(&ring_, 1);
  if (result < 0 && result != -EINTR) throw system_error("cannot submit to an io_uring", -result);
}

}  // namespace ktrace::bench
