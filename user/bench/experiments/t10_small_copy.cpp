// Copies or links 2,000 one-byte files into another folder. Each is then read back and removed, which is not
// timed.
#include <fcntl.h>
#include <sys/stat.h>

#include "bench/catalog.h"
#include "bench/fixtures/files.h"

namespace ktrace::bench {
namespace {

bool link_one(int from, int to, const char* name) {
  return or_throw(linkat(from, name, to, name, 0), "link a file") == 0;
}

bool copy_one(int from, int to, const char* name) {
  const Fd source(openat(from, name, O_RDONLY)),
      copy(or_throw(openat(to, name, O_WRONLY | O_CREAT | O_EXCL, 0600), "create a file"));
  char byte = 0;
  return read(source.get(), &byte, 1) == 1 && or_throw(write(copy.get(), &byte, 1), "write a file") == 1;
}

void check_and_clear(const SmallFiles& files, const Fd& target, nlink_t links) {
  for (size_t index = 0; index < SmallFiles::kCount; ++index) {
    const Fd file(openat(target.get(), files.names[index].c_str(), O_RDONLY));
    struct stat status {};
    char byte = 0;
    verify(read(file.get(), &byte, 1) == 1 && byte == SmallFiles::byte_of(index),
           "a file has the wrong byte");
    verify(fstat(file.get(), &status) == 0 && status.st_nlink == links,
           "a file has the wrong number of links");
    unlinkat(target.get(), files.names[index].c_str(), 0);
  }
}

Group copies_on(Medium medium, double link_reference, double copy_reference) {
  const LazyFixture<SmallFiles> shared = small_files(medium);
  const auto with = [=](const char* name, double reference, bool (*place)(int, int, const char*),
                        nlink_t links) {
    return timed(on(name, medium), Scale::us, reference, [=](Round& round) {
      const SmallFiles& files = shared(round);
      mkdirat(files.folder.get(), name, 0700);
      const Fd target(or_throw(openat(files.folder.get(), name, O_RDONLY | O_DIRECTORY), "open a folder"));
      round.units = SmallFiles::kCount;
      for (int64_t pass = 0; pass < round.repeats; ++pass) {
        round.time([&] {
          for (const std::string& each : files.names)
            verify(place(files.folder.get(), target.get(), each.c_str()), "a file could not be read");
        });
        check_and_clear(files, target, links);
      }
    });
  };
  return {{with("link", link_reference, link_one, 2), with("copy", copy_reference, copy_one, 1)}};
}

}  // namespace

Experiment small_copy_tax() {
  return {"T10",
          "What does it cost to copy a small file, rather than link it?",
          {copies_on(Medium::disk, 9.2, 142.2), copies_on(Medium::tmpfs, 2.9, 5.0)}};
}

}  // namespace ktrace::bench
