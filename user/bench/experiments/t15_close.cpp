// Measures closing many descriptors, as a program does before an exec.
#include <fcntl.h>
#include <sys/syscall.h>

#include "base/files.h"
#include "bench/catalog.h"

namespace ktrace::bench {
namespace {

constexpr int kFirst = 256, kCount = 512, kLast = kFirst + kCount - 1;

void one_by_one() {
  for (int number = kFirst; number <= kLast; ++number) close(number);
}

void as_range() { or_throw(syscall(SYS_close_range, kFirst, kLast, 0), "use close_range"); }

Case closing(const char* name, std::optional<double> reference, void (*close_all)()) {
  return timed(name, Scale::us, reference, [=](Round& round) {
    raise_descriptor_limit();
    const Fd original(or_throw(open("/dev/null", O_RDONLY | O_CLOEXEC), "open /dev/null"));
    for (int64_t pass = 0; pass < round.repeats; ++pass) {
      for (int number = kFirst; number <= kLast; ++number) {
        if (fcntl(original.get(), F_DUPFD, number) != number)
          throw Error(fmt::format("descriptor {} cannot be had", number), "raise ulimit -n");
      }
      round.time(close_all);
      verify(fcntl(kFirst, F_GETFD) < 0 && fcntl(kLast, F_GETFD) < 0, "a descriptor is still open");
    }
  });
}

}  // namespace

Experiment close_tax() {
  const Group group{
      {closing("close one by one", 102, one_by_one), closing("close_range", std::nullopt, as_range)}};
  return {"T15", "What does it cost to close 512 descriptors?", {group}};
}

}  // namespace ktrace::bench
