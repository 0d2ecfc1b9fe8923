// Measures lookups in a cached folder of 2,000 files. Only stat is given the whole path.
#include <dirent.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <array>

#include "bench/catalog.h"
#include "bench/fixtures/files.h"

namespace ktrace::bench {
namespace {

using Step = bool (*)(const SmallFiles&, size_t);

bool by_stat(const SmallFiles& files, size_t index) {
  struct stat status;
  return stat(files.paths[index].c_str(), &status) == 0 && status.st_size == 1;
}

bool by_fstatat(const SmallFiles& files, size_t index) {
  struct stat status;
  return fstatat(files.folder.get(), files.names[index].c_str(), &status, 0) == 0 && status.st_size == 1;
}

bool by_statx(const SmallFiles& files, size_t index) {
  struct statx status;
  return statx(files.folder.get(), files.names[index].c_str(), 0, STATX_BASIC_STATS, &status) == 0 &&
         status.stx_size == 1;
}

bool by_openat(const SmallFiles& files, size_t index) {
  return static_cast<bool>(Fd(openat(files.folder.get(), files.names[index].c_str(), O_RDONLY)));
}

void list(Round& round, const SmallFiles& files) {
  alignas(dirent64) static std::array<char, 32 * kKiB> buffer;
  round.units = SmallFiles::kCount;
  round.repeat([&] {
    size_t found = 0;
    lseek(files.folder.get(), 0, SEEK_SET);
    for (ssize_t length = 0; (length = getdents64(files.folder.get(), buffer.data(), buffer.size())) > 0;) {
      for (const char* at = buffer.data(); at < buffer.data() + length;
           at += reinterpret_cast<const dirent64*>(at)->d_reclen)
        found += reinterpret_cast<const dirent64*>(at)->d_name[0] != '.' ? 1 : 0;
    }
    return found == SmallFiles::kCount;
  });
}

Group lookups_on(Medium medium, const std::array<double, 5>& references) {
  const LazyFixture<SmallFiles> shared = small_files(medium);
  Group group;
  for (const auto& [name, method] : {std::pair<const char*, Step>{"stat", by_stat},
                                     {"fstatat", by_fstatat},
                                     {"statx", by_statx},
                                     {"openat+close", by_openat}}) {
    group.cases.push_back(timed(
        on(name, medium), Scale::ns, references.at(group.cases.size()), [=, step = method](Round& round) {
          const SmallFiles& files = shared(round);
          SmallFiles::for_each(round, [&](size_t index) { return step(files, index); });
        }));
  }
  group.cases.push_back(timed(on("getdents64", medium), Scale::ns, references.back(),
                              [=](Round& round) { list(round, shared(round)); }));
  return group;
}

// The difference between a deep path and a shallow one.
Case path_component() {
  constexpr size_t kDeeper = 64;
  const LazyFixture<std::array<std::string, 2>> paths([](BenchContext& context) {
    const std::string shallow = context.folder();
    std::string deep = shallow;
    for (size_t level = 0; level < kDeeper; ++level)
      or_throw(mkdir(deep.append("/include").c_str(), 0700), "make a folder");
    return std::array{shallow, deep};
  });
  return timed("a path component", Scale::ns, 17, [=](Round& round) {
    const auto time_of = [&](const std::string& path) {
      const Nanos before = round.elapsed;
      struct stat status {};
      round.repeat([&] { return stat(path.c_str(), &status) == 0 && S_ISDIR(status.st_mode); });
      return static_cast<double>((round.elapsed - before).count()) / static_cast<double>(round.repeats);
    };
    const double shallow = time_of(paths(round)[0]);
    round.values[""] = (time_of(paths(round)[1]) - shallow) / kDeeper;
  });
}

}  // namespace

Experiment lookup_tax() {
  Group disk = lookups_on(Medium::disk, {648, 439, 467, 899, 168});
  disk.cases.push_back(path_component());
  return {"T8",
          "What does it cost to look a file up?",
          {disk, lookups_on(Medium::tmpfs, {714, 489, 593, 961, 59})}};
}

}  // namespace ktrace::bench
