// Locks, round trips between two processes on one CPU, and sleeps.
#include <pthread.h>
#include <sched.h>

#include <thread>

#include "bench/catalog.h"
#include "bench/fixtures/round_trips.h"

namespace ktrace::bench {
namespace {

using namespace std::chrono_literals;

Case round_trip(const char* name, double reference, Transport transport) {
  return timed(name, Scale::ns, reference,
               [=](Round& round) { time_round_trips(round, transport, Peer::process); });
}

void lock_and_unlock(Round& round) {
  pthread_mutex_t mutex = PTHREAD_MUTEX_INITIALIZER;
  // glibc leaves out the atomic instructions until a process has had a second thread.
  bool excluded = false;
  pthread_mutex_lock(&mutex);
  std::jthread([&] { excluded = pthread_mutex_trylock(&mutex) == EBUSY; }).join();
  pthread_mutex_unlock(&mutex);
  verify(excluded, "the mutex let two threads in");
  round.repeat([&] { return pthread_mutex_lock(&mutex) == 0 && pthread_mutex_unlock(&mutex) == 0; });
}

void yield(Round& round) {
  round.repeat([] { return sched_yield() == 0; });
}

void oversleep(Round& round) {
  const timespec requested{0, Nanos(1ms).count()};
  round.repeat([&] { return nanosleep(&requested, nullptr) == 0; });
  const Nanos over = round.elapsed / round.repeats - 1ms;
  verify(over >= 0ns, "it woke early");
  round.values[""] = static_cast<double>(over.count());
}

}  // namespace

Experiment wakeup_tax() {
  return {"T7",
          "What does it cost to wait for another task, and to wake it?",
          {{{round_trip("eventfd round trip", 2507, Transport::eventfd),
             round_trip("pipe round trip", 2956, Transport::pipe),
             round_trip("socketpair round trip", 3639, Transport::socketpair)}},
           {{timed("sched_yield", Scale::ns, 174, yield)}},
           {{timed("uncontended mutex", Scale::ns, 8.6, lock_and_unlock)}},
           {{timed("overshoot of a 1 ms nanosleep", Scale::us, 65, oversleep)}}}};
}

}  // namespace ktrace::bench
