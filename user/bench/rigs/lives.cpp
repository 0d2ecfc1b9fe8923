#include "bench/rigs/lives.h"

#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/syscall.h>
#include <sys/wait.h>

#include "base/files.h"
#include "bench/keeper.h"

namespace ktrace::bench {
namespace {

using namespace std::chrono_literals;

constexpr size_t kShortKinds = kLifetimes.size() - 1;

void sleep_until(Nanos moment) {
  moment += monotonic_offset();
  const timespec time{moment / 1s, (moment % 1s).count()};
  clock_nanosleep(CLOCK_MONOTONIC, TIMER_ABSTIME, &time, nullptr);
}

int live(void* argument) {
  Life& life = *static_cast<Life*>(argument);
  die_with(life.parent);
  if (life.program == nullptr) {
    sleep_until(life.asked[kFork] + life.lifetime);
    life.asked[kExit] = monotonic_now();
    return 0;
  }
  const std::array<const char*, 3> argv = {"sleep", "600", nullptr};
  life.asked[kExec] = monotonic_now();
  return execve(life.program, const_cast<char**>(argv.data()), const_cast<char**>(&argv[2]));
}

}  // namespace

// A stretch is a whole number of the slowest poller's periods, so that every phase of it is met alike.
Lives::Lives(Site& site)
    : sleep_(find_tool("sleep", "coreutils")),
      stretch_(site.setting.quick ? 100ms : 200ms),
      long_ones_(static_cast<size_t>(stretch_ / 2ms)),
      shared_(3 * long_ones_ * sizeof(Life), MAP_SHARED),
      lives_(reinterpret_cast<Life*>(shared_.data()), 3 * long_ones_) {
  site.reserve({.memory = long_ones_ * kMiB / 2, .processes = lives_.size()});
  auto ends = socket_pair(SOCK_SEQPACKET);
  line_ = std::move(ends[0]);
  driver_.emplace([&] { drive(ends[1]); });
}

void Lives::start_batch() {
  const Nanos start = monotonic_now() + 1ms;
  for (size_t at = 0; at < lives_.size(); ++at) {
    const bool is_long = at < long_ones_;
    const size_t turn = is_long ? at : at - long_ones_,
                 turns = is_long ? long_ones_ : lives_.size() - long_ones_;
    const double place =
        (static_cast<double>(turn) + std::uniform_real_distribution()(random_)) / static_cast<double>(turns);
    lives_[at] = {.lifetime = is_long ? kLifetimes.back() : kLifetimes.at(turn % kShortKinds),
                  .due = start + std::chrono::duration_cast<Nanos>(stretch_ * (place + (is_long ? 0 : 1))),
                  .parent = pid(),
                  .program = is_long ? sleep_.c_str() : nullptr};
  }
  must(send(line_.get(), "", 1, MSG_NOSIGNAL), "start the processes");
}

std::span<const Life> Lives::finish_batch() {
  char word = 0;
  if (recv(line_.get(), &word, 1, 0) != 1) throw Error("the processes could not all be started");
  return lives_;
}

void Lives::drive(const Fd& line) {
  prctl(PR_SET_TIMERSLACK, 1);
  signal(SIGCHLD, SIG_IGN);  // So none lingers as a zombie, for a poller to find.
  Stacks stacks(lives_.size());
  for (char word = 0; recv(line.get(), &word, 1, 0) == 1; send(line.get(), &word, 1, MSG_NOSIGNAL)) {
    std::vector<Fd> handles;  // A pid could be another's by the time of the kill.
    for (size_t at = 0; at < lives_.size(); ++at) {
      Life& life = lives_[at];
      sleep_until(life.due);
      life.asked[kFork] = monotonic_now();
      life.pid = stacks.start(at, live, &life);
      if (at < long_ones_) handles.emplace_back(must(syscall(SYS_pidfd_open, life.pid, 0), "open a pidfd"));
    }
    for (size_t at = 0; at < long_ones_; ++at) {
      Life& life = lives_[at];
      sleep_until(life.asked[kFork] + life.lifetime);
      life.asked[kExit] = monotonic_now();
      must(syscall(SYS_pidfd_send_signal, handles[at].get(), SIGKILL, nullptr, 0), "end a process");
    }
    wait(nullptr);  // With SIGCHLD ignored, this waits for them all.
  }
}

}  // namespace ktrace::bench
