// Compares starting and waiting for a thread with the same for a process.
#include <thread>

#include "bench/catalog.h"
#include "bench/fixtures/children.h"

namespace ktrace::bench {
namespace {

bool thread_and_join() {
  bool ran = false;
  std::thread([&] { ran = true; }).join();
  return ran;
}

}  // namespace

Experiment thread_tax() {
  const Group group{
      {timed("thread create+join", Scale::us, 11.9, [](Round& round) { round.repeat(thread_and_join); }),
       timed("fork+exit+wait", Scale::us, 109, [](Round& round) { round.repeat(fork_and_wait); })}};
  return {"T16", "How much cheaper is a thread than a process?", {group}};
}

}  // namespace ktrace::bench
