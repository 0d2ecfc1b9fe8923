// Measures the time per 4 KiB to map and write 64 MiB. The number of faults shows whether the kernel gave
// small, huge or prefaulted pages.
#include <sys/prctl.h>

#include "base/units.h"
#include "bench/catalog.h"
#include "bench/fixtures/memory.h"

namespace ktrace::bench {
namespace {

constexpr size_t kFreshBytes = 64 * kMiB, kFreshPages = kFreshBytes / kPage;

// Returns the number of faults in the last pass.
size_t fill(Round& round, int flags, int advice) {
  round.context.reserve({.memory = kFreshBytes});
  round.units = kFreshPages;
  size_t faults = 0;
  for (int64_t pass = 0; pass < round.repeats; ++pass) {
    std::optional<Mapping> memory;
    round.time([&] {
      memory.emplace(kFreshBytes, MAP_PRIVATE | flags).advise(advice);
      faults = faults_in([&] { memory->touch(1); });
    });
  }
  return faults;
}

void small_pages(Round& round) {
  verify(fill(round, 0, MADV_NOHUGEPAGE) >= kFreshPages, "not every page took a fault");
}

void huge_pages(Round& round) {
  const size_t faults = fill(round, 0, MADV_HUGEPAGE);
  if (faults >= kFreshPages)
    throw Error("the kernel gave no huge page", "see /sys/kernel/mm/transparent_hugepage/enabled");
  if (faults > kFreshPages / 10)
    round.note = human_share(static_cast<double>(faults), kFreshPages) + " of the pages came as small ones.";
}

// MAP_POPULATE allocates before madvise could run, so huge pages are disabled for the whole process.
void populated(Round& round) {
  const int before = prctl(PR_GET_THP_DISABLE, 0, 0, 0, 0);
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  const size_t faults = fill(round, MAP_POPULATE, MADV_NORMAL);
  prctl(PR_SET_THP_DISABLE, before > 0 ? 1 : 0, 0, 0, 0);
  verify(faults < kFreshPages / 10, "the pages were not there");
}

void map_and_unmap(Round& round) {
  round.repeat([] { return Mapping(kFreshBytes).data() != nullptr; });
}

}  // namespace

Experiment fresh_memory_tax() {
  const Group group{{timed("MADV_NOHUGEPAGE", Scale::ns, 1013, small_pages),
                     timed("MADV_HUGEPAGE", Scale::ns, 3046, huge_pages),
                     timed("MAP_POPULATE", Scale::ns, 752, populated)}};
  return {"T13",
          "What does a page of fresh memory cost?",
          {group, {{timed("mmap+munmap", Scale::ns, 1664, map_and_unmap)}}}};
}

}  // namespace ktrace::bench
