#include "bench/rigs/echo.h"

#include <fcntl.h>
#include <sys/eventfd.h>
#include <sys/resource.h>
#include <sys/socket.h>

#include <array>
#include <thread>

#include "base/handle.h"
#include "bench/rigs/children.h"

namespace ktrace::bench {
namespace {

struct OneWay {
  Fd reading, writing;

  [[nodiscard]] bool put(uint64_t word) const {
    return write(writing.get(), &word, sizeof word) == sizeof word;
  }
  [[nodiscard]] uint64_t get() const {
    uint64_t word = 0;
    return read(reading.get(), &word, sizeof word) == sizeof word ? word : 0;
  }
};

OneWay open_way(Conduit conduit) {
  std::array<int, 2> ends{};
  if (conduit == Conduit::pipe) must(pipe(ends.data()), "make a pipe");
  if (conduit == Conduit::socketpair)
    must(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()), "make a socket pair");
  if (conduit == Conduit::eventfd) {
    ends[0] = must(eventfd(0, 0), "make an eventfd");
    ends[1] = must(dup(ends[0]), "copy a descriptor");
  }
  return {Fd(ends[0]), Fd(ends[1])};
}

long switches() {
  rusage usage{};
  getrusage(RUSAGE_THREAD, &usage);
  return usage.ru_nvcsw + usage.ru_nivcsw;
}

}  // namespace

void time_round_trips(Round& round, Conduit conduit, Partner partner) {
  const OneWay there = open_way(conduit), back = open_way(conduit);
  const auto echo = [&] {
    for (int64_t trip = 0; trip <= round.repeats && back.put(there.get() + 1);) ++trip;
  };
  std::optional<Child> process;
  std::jthread thread;
  if (partner == Partner::process) process.emplace(echo);
  if (partner == Partner::thread) thread = std::jthread(echo);
  uint64_t word = 0;
  bool echoed = true;
  // It never stops early, which would leave a thread waiting.
  const auto trip = [&] {
    ++word;
    echoed &= there.put(word) && back.get() == word + 1;
    return true;
  };
  trip();
  const long before = switches();
  round.repeat(trip);
  prove(echoed, "an echo was wrong");
  prove(switches() - before >= round.repeats, "the partner did not run on the same CPU");
}

}  // namespace ktrace::bench
