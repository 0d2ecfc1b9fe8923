// Measures the cost of page faults and of fork. Each figure is for one page of 4 KiB.
#include "bench/catalog.h"
#include "bench/fixtures/children.h"
#include "bench/fixtures/memory.h"

namespace ktrace::bench {
namespace {

constexpr size_t kFaultedBytes = 64 * kMiB, kFaultedPages = kFaultedBytes / kPage;

void write_each_page(Round& round, Mapping& memory) {
  round.units = kFaultedPages;
  verify(faults_in([&] { round.time([&] { memory.touch(2); }); }) >= kFaultedPages,
         "not every page took a fault");
}

void minor(Round& round) {
  round.context.reserve({.memory = kFaultedBytes});
  for (int64_t pass = 0; pass < round.repeats; ++pass) {
    Mapping memory(kFaultedBytes);
    memory.advise(MADV_NOHUGEPAGE);
    write_each_page(round, memory);
  }
}

// The child keeps the old pages, so each has to be copied.
void copy_on_write(Round& round) {
  round.context.reserve({.memory = 2 * kFaultedBytes});
  ResidentMemory memory(round.context, kFaultedBytes);
  for (int64_t pass = 0; pass < round.repeats; ++pass) {
    const Child child(pause);
    write_each_page(round, memory);
  }
}

// The parent's CPU time in fork, less the same with no extra memory. Each is the best of five.
void fork_a_page(Round& round) {
  const auto fork_from = [&](size_t bytes) {
    const ResidentMemory resident(round.context, bytes);
    Nanos best = Nanos::max();
    for (int pass = 0; pass < 5; ++pass) {
      const Nanos start = thread_cpu_now();
      const Child child(pause);
      best = std::min(best, thread_cpu_now() - start);
    }
    return static_cast<double>(best.count());
  };
  const double bare = fork_from(0);
  round.values[""] = (fork_from(kFaultedBytes) - bare) / kFaultedPages;
}

}  // namespace

Experiment faults_experiment() {
  const Group group{{timed("minor fault", Scale::ns, 1500, minor),
                     timed("copy-on-write fault", Scale::ns, 2000, copy_on_write),
                     {"fork, a page", {{Scale::ns, 25}}, fork_a_page, false}}};
  return {"faults", "What does a page fault cost?", {group}};
}

}  // namespace ktrace::bench
