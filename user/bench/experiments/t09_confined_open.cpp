// openat2 with RESOLVE_BENEATH, which must refuse a path that leaves the folder.
#include <fcntl.h>
#include <linux/openat2.h>
#include <sys/syscall.h>

#include "bench/catalog.h"
#include "bench/fixtures/files.h"

namespace ktrace::bench {
namespace {

Fd open_beneath(const SmallFiles& files, const char* name) {
  const open_how how{O_RDONLY, 0, RESOLVE_BENEATH};
  return Fd(syscall(SYS_openat2, files.folder.get(), name, &how, sizeof how));
}

Group opens_on(Medium medium, double plain_reference, double confined_reference) {
  const LazyFixture<SmallFiles> shared = small_files(medium);
  const auto plain = [=](Round& round) {
    const SmallFiles& files = shared(round);
    SmallFiles::for_each(round, [&](size_t index) {
      return Fd(openat(files.folder.get(), files.names[index].c_str(), O_RDONLY)).get() >= 0;
    });
  };
  const auto confined = [=](Round& round) {
    const SmallFiles& files = shared(round);
    verify(!open_beneath(files, ".."), "it let a path leave the folder");
    if (errno != EXDEV) throw system_error("cannot use openat2", errno);
    SmallFiles::for_each(
        round, [&](size_t index) { return open_beneath(files, files.names[index].c_str()).get() >= 0; });
  };
  return {{timed(on("openat", medium), Scale::ns, plain_reference, plain),
           timed(on("openat2 beneath", medium), Scale::ns, confined_reference, confined)}};
}

}  // namespace

Experiment confined_open_tax() {
  return {"T9",
          "What does it cost to keep an open inside a folder?",
          {opens_on(Medium::disk, 899, 1025), opens_on(Medium::tmpfs, 961, 763)}};
}

}  // namespace ktrace::bench
