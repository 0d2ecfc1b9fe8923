// Measures the time of one 4 KiB read, and the whole process's CPU time for it, which includes the SQPOLL
// thread's.
#include "bench/catalog.h"
#include "bench/fixtures/reads.h"

namespace ktrace::bench {
namespace {

Group reads_of(const char* kind, Pages pages) {
  const LazyFixture<LargeFile> file = large_file(Medium::disk, 64 * kMiB);
  Group group;
  for (const Engine engine : {Engine::pread, Engine::io_uring, Engine::sqpoll}) {
    for (const unsigned depth : {1U, 32U, 64U}) {
      const ReadMethod reading{engine, depth};
      group.cases.push_back({fmt::format("{} {}", kind, name_of(reading)),
                             {{Scale::ns}, {Scale::ns, {}, "CPU"}},
                             [=](Round& round) { read_pages(round, file(round), pages, reading); }});
      if (engine == Engine::sqpoll) group.cases.back().figures.push_back({Scale::ns, {}, "poller's CPU"});
    }
  }
  return group;
}

std::string sqpoll_answer(const Measurements& it) {
  return fmt::format(
      "At depth 32, SQPOLL takes {} times pread's time and {} times its CPU for cached data, and {} times "
      "plain io_uring's time and {} times its CPU for reads that block.",
      it.ratio("cached SQPOLL at depth 32", "cached pread"),
      it.ratio("cached SQPOLL at depth 32: CPU", "cached pread: CPU"),
      it.ratio("blocking SQPOLL at depth 32", "blocking io_uring at depth 32"),
      it.ratio("blocking SQPOLL at depth 32: CPU", "blocking io_uring at depth 32: CPU"));
}

}  // namespace

Experiment sqpoll_experiment() {
  return {"sqpoll",
          "Does SQPOLL make io_uring reads faster?",
          {reads_of("cached", Pages::cached), reads_of("blocking", Pages::direct)},
          sqpoll_answer};
}

}  // namespace ktrace::bench
