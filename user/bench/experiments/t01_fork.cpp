// fork copies the parent's page tables, and posix_spawn borrows them.
#include "bench/catalog.h"
#include "bench/fixtures/children.h"
#include "bench/fixtures/memory.h"

namespace ktrace::bench {
namespace {

Case from_parent_of(size_t mebibytes, bool spawns, double reference) {
  return timed(fmt::format("{} from {} MiB", spawns ? "posix_spawn" : "fork", mebibytes), Scale::us,
               reference, [=](Round& round) {
                 const std::string program = spawns ? find_tool("true", "coreutils") : "";
                 const ResidentMemory resident(round.context, mebibytes * kMiB);
                 const auto start = [&] { return spawns ? spawn_and_wait(program) : fork_and_wait(); };
                 start();  // The first fork also has to make each page read-only.
                 round.repeat(start);
               });
}

}  // namespace

Experiment fork_tax() {
  return {
      "T1",
      "What does a parent's size add to starting a child?",
      {{{from_parent_of(0, false, 109), from_parent_of(64, false, 938), from_parent_of(256, false, 3949)}},
       {{from_parent_of(0, true, 231), from_parent_of(64, true, 234), from_parent_of(256, true, 231)}}}};
}

}  // namespace ktrace::bench
