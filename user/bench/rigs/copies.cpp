#include "bench/rigs/copies.h"

#include <fcntl.h>
#include <linux/fiemap.h>
#include <linux/fs.h>
#include <sys/ioctl.h>
#include <sys/sendfile.h>

#include <array>
#include <span>

#include "base/files.h"

namespace ktrace::bench {
namespace {

// Gives the bytes that it moved, as read does.
ssize_t move_some(Way way, int from, int to, off_t done, size_t left) {
  static std::array<char, 128 * kKiB> buffer;
  if (way == Way::sendfile) return sendfile(to, from, &done, left);
  if (way == Way::copy_file_range) return copy_file_range(from, &done, to, nullptr, left, 0);
  const ssize_t got = pread(from, buffer.data(), buffer.size(), done);
  return got <= 0 || write_all(to, {buffer.data(), static_cast<size_t>(got)}) ? got : -1;
}

Fd copy_once(Round& round, const LargeFile& source, Way way) {
  const std::string path = source.folder + "/copy";
  if (way == Way::link) round.time([&] { must(link(source.path.c_str(), path.c_str()), "link a file"); });
  Fd copy = way == Way::link ? Fd(open(path.c_str(), O_RDONLY | O_CLOEXEC)) : create_file(path);
  unlink(path.c_str());
  if (way == Way::link) return copy;
  round.time([&] {
    for (size_t done = 0; done < source.bytes;) {
      const ssize_t moved =
          must(move_some(way, source.file.get(), copy.get(), static_cast<off_t>(done), source.bytes - done),
               "copy a file");
      prove(moved > 0, "the copy stopped short");
      done += static_cast<size_t>(moved);
    }
  });
  return copy;
}

}  // namespace

const char* name_of(Way way) {
  return std::array{"read+write", "sendfile", "copy_file_range", "link"}.at(static_cast<size_t>(way));
}

Fd Copier::copy(Round& round, const LargeFile& source) {
  source.cache();
  Fd copy;
  for (int64_t made = 0; made < round.repeats; ++made) {
    copy = Fd();
    copy = copy_once(round, source, way_);
    prove(source.matches(copy, !std::exchange(compared_, true)), "the copy's bytes are not the source's");
  }
  return copy;
}

double shared_percent(const Fd& file, size_t bytes) {
  constexpr uint32_t kAtOnce = 64;
  std::vector<uint64_t> room((sizeof(fiemap) + kAtOnce * sizeof(fiemap_extent)) / sizeof(uint64_t));
  auto& map = *reinterpret_cast<fiemap*>(room.data());
  uint64_t shared = 0;
  do {
    map.fm_length = FIEMAP_MAX_OFFSET;
    map.fm_extent_count = kAtOnce;
    must(ioctl(file.get(), FS_IOC_FIEMAP, &map), "list a file's extents");
    for (const fiemap_extent& extent : std::span(&map.fm_extents[0], map.fm_mapped_extents)) {
      if ((extent.fe_flags & FIEMAP_EXTENT_SHARED) != 0) shared += extent.fe_length;
      map.fm_start = extent.fe_logical + extent.fe_length;
    }
  } while (map.fm_mapped_extents == kAtOnce);
  return 100 * static_cast<double>(shared) / static_cast<double>(bytes);
}

}  // namespace ktrace::bench
