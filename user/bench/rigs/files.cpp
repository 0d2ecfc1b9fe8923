#include "bench/rigs/files.h"

#include <fcntl.h>
#include <sys/stat.h>

#include "base/files.h"
#include "bench/rigs/memory.h"

namespace ktrace::bench {
namespace {

size_t cached_pages(const LargeFile& large) {
  return Mapping(large.bytes, MAP_SHARED, large.file.get()).resident_pages();
}

std::vector<uint64_t> words_from(size_t offset, size_t bytes) {
  std::vector<uint64_t> words(bytes / sizeof(uint64_t));
  for (size_t at = 0; at < words.size(); ++at) words[at] = LargeFile::word_at(offset + at * sizeof(uint64_t));
  return words;
}

}  // namespace

Fd create_file(const std::string& path) {
  return Fd(must(open(path.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600), "create a file"));
}

void create_file(const std::string& path, std::string_view text) {
  if (!write_all(create_file(path).get(), text)) throw system_error("cannot write a file", errno);
}

LargeFile::LargeFile(const Site& site, const std::string& in_folder, size_t size, bool named)
    : folder(in_folder),
      path(fmt::format("{}/large-{}", in_folder, size)),
      bytes(size),
      file(create_file(path)) {
  if (!named) unlink(path.c_str());
  site.reserve({.memory = 2 * bytes});  // With one copy.
  for (size_t offset = 0; offset < bytes; offset += kMiB) {
    if (!write_all(file.get(), {reinterpret_cast<const char*>(words_from(offset, kMiB).data()), kMiB}))
      throw system_error("cannot write a file", errno);
  }
  must(fsync(file.get()), "write a file out");
}

// A host that reclaims ahead of need, as with DAMON, may take a page while the rest are read.
void LargeFile::cache() const {
  for (int tries = 0; cached_pages(*this) < bytes / kPage; ++tries) {
    if (tries == 10) throw Error("the file does not stay in the page cache");
    prove(matches(file, true), "a file does not hold what was written");
  }
}

void LargeFile::evict() const {
  // A page that was read a moment ago may not go at the first asking.
  for (int tries = 0; tries < 5; ++tries) {
    posix_fadvise(file.get(), 0, 0, POSIX_FADV_DONTNEED);
    if (cached_pages(*this) == 0) return;
  }
  throw Error("the file does not leave the page cache", "give --dir a folder on a disk");
}

bool LargeFile::matches(const Fd& copy, bool whole) const {
  struct stat status {};
  if (fstat(copy.get(), &status) != 0 || static_cast<size_t>(status.st_size) != bytes) return false;
  const size_t step = whole ? kMiB : bytes / 4, piece = whole ? kMiB : kPage;
  std::vector<uint64_t> found(piece / sizeof(uint64_t));
  for (size_t offset = step - piece; offset < bytes; offset += step) {
    if (pread(copy.get(), found.data(), piece, static_cast<off_t>(offset)) != static_cast<ssize_t>(piece) ||
        found != words_from(offset, piece))
      return false;
  }
  return true;
}

Shared<LargeFile> large_file(Medium medium, size_t bytes) {
  return Shared<LargeFile>([=](Site& site) {
    if (medium == Medium::disk) site.reserve({.space = 2 * bytes});
    return LargeFile(site, site.folder(medium), bytes);
  });
}

SmallFiles::SmallFiles(Site& site, Medium medium) {
  const size_t bytes = 2 * kCount * kPage;  // With one copy of each.
  site.reserve({.memory = bytes, .space = medium == Medium::disk ? bytes : 0});
  path = site.folder(medium);
  folder = Fd(must(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_CLOEXEC), "open a folder"));
  for (size_t index = 0; index < kCount; ++index) {
    names.push_back(fmt::format("file{:04}.h", index));
    paths.push_back(path + "/" + names.back());
    create_file(paths.back(), std::string(1, byte_of(index)));
  }
}

Shared<SmallFiles> small_files(Medium medium) {
  return Shared<SmallFiles>([=](Site& site) { return SmallFiles(site, medium); });
}

}  // namespace ktrace::bench
