#include "capture/bpf/call_windows.h"

#include <sys/epoll.h>
#include <sys/eventfd.h>

#include <cerrno>
#include <csignal>
#include <random>
#include <system_error>

#include "base/error.h"
#include "capture/start.h"
#include "model/estimates.h"

namespace ktrace::capture {
namespace {

constexpr Nanos kWindowPeriod = kWindowLength * kWindowWeight;
// The probes lengthen a window by the time that they take. For most builds this covers it, in one sleep.
constexpr Nanos kUsualWindowDelay = std::chrono::microseconds(300);
constexpr Nanos kLongestWindow = 4 * kWindowLength;

}  // namespace

CallWindows::CallWindows(Probes& probes, const Costs& costs, int epoll_descriptor, bool count_all)
    : probes_(probes), news_(eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)), wants_all_(count_all) {
  epoll_event readable{EPOLLIN, {}};
  if (!news_ || epoll_ctl(epoll_descriptor, EPOLL_CTL_ADD, news_.get(), &readable) != 0)
    throw system_error("cannot watch for the end of a window", errno);
  probes_.windows().call_ns = static_cast<__u32>(costs.call_added);
  if (count_all && attach()) probes_.windows().count_all = 1;
  // The thread inherits a mask that blocks every signal, so it never takes one that is meant for the
  // recorder.
  sigset_t all{}, before{};
  sigfillset(&all);
  pthread_sigmask(SIG_SETMASK, &all, &before);
  thread_ = std::jthread([this](const std::stop_token& stop) { keep_schedule(stop); });
  pthread_sigmask(SIG_SETMASK, &before, nullptr);
}

bool CallWindows::take_news() {
  eventfd_t count = 0;
  return eventfd_read(news_.get(), &count) == 0;
}

// When this is turned off, the hook stays until the end of the next window.
void CallWindows::want_all(bool wanted) {
  const std::lock_guard lock(mutex_);
  wants_all_ = wanted;
  if (!wanted) probes_.windows().count_all = 0;
  wish_changed_.notify_one();
}

std::optional<Warning> CallWindows::warning() const {
  if (missed_windows_ == 0) return std::nullopt;
  const int error = attach_errno_;
  return Warning{Warning::Kind::windows_missed,
                 {missed_windows_},
                 {error != 0 ? std::generic_category().message(error) : ""}};
}

bool CallWindows::attach() {
  if (!hook_) hook_ = probes_.attach_window_hook();
  if (!hook_) attach_errno_ = errno;
  return hook_ != nullptr;
}

bool CallWindows::wait_until(const std::stop_token& stop, Nanos time) {
  std::unique_lock lock(mutex_);
  while (wish_changed_.wait_for(lock, stop, time - monotonic_now(),
                                [&] { return wants_all_ && !counts_all(); })) {
    lock.unlock();
    const bool attached = attach();
    lock.lock();
    wants_all_ &= attached;  // Without the hook, the counts stay marked as estimates.
    probes_.windows().count_all = wants_all_ ? 1 : 0;
    eventfd_write(news_.get(), 1);
  }
  return !stop.stop_requested();
}

void CallWindows::keep_schedule(const std::stop_token& stop) {
  raise_priority();
  std::mt19937 random(std::random_device{}());
  std::uniform_int_distribution<int64_t> place(0, kWindowWeight - 1);
  for (Nanos period = monotonic_now();; period += kWindowPeriod) {
    const Nanos start = period + place(random) * kWindowLength;
    if (!wait_until(stop, start)) return;
    // A late window is as random as a punctual one, but one in another period would count that period twice.
    if (monotonic_now() - start < kWindowPeriod) {
      count_one_window(stop);
    } else {
      ++missed_windows_;
    }
  }
}

void CallWindows::count_one_window(const std::stop_token& stop) {
  if (!attach()) {
    ++missed_windows_;
    return;
  }
  const Nanos start = monotonic_now(), end = start + kWindowLength;
  probes_.windows().end_ns = static_cast<__u64>(end.count());
  for (Nanos wake = end + kUsualWindowDelay; wait_until(stop, wake);) {
    const Nanos now = monotonic_now(), left = end + probes_.window_delay() - now;
    if (left <= Nanos() || now - start >= kLongestWindow) break;
    // The delay goes on growing meanwhile.
    wake = std::min(now + 2 * left + kUsualWindowDelay, start + kLongestWindow);
  }
  if (counts_all()) return;
  eventfd_write(news_.get(), 1);
  hook_.reset();
}

}  // namespace ktrace::capture
