// Files whose contents are known.
#pragma once

#include "base/handle.h"
#include "bench/experiment.h"

namespace ktrace::bench {

// Opens it to read and write. It must be new.
Fd create_file(const std::string& path);

void create_file(const std::string& path, std::string_view text);

// No two words of it are alike, so any piece can be checked by itself.
class LargeFile {
 public:
  // It is written out, and cached. Unless `named` it leaves the folder at once, and so ends with the process.
  LargeFile(const Site& site, const std::string& in_folder, size_t size, bool named = false);

  static uint64_t word_at(size_t offset) { return (offset + 1) * 0x9e3779b97f4a7c15; }

  // Each throws if it cannot.
  void cache() const;
  void evict() const;

  // Whether a copy holds the same bytes: all of them, or else those of a few pages.
  [[nodiscard]] bool matches(const Fd& copy, bool whole) const;

  const std::string folder, path;
  const size_t bytes;
  const Fd file;
};

Shared<LargeFile> large_file(Medium medium, size_t bytes);

// A folder of one-byte files.
struct SmallFiles {
  static constexpr size_t kCount = 2000;
  static char byte_of(size_t index) { return static_cast<char>('a' + index % 26); }

  SmallFiles(Site& site, Medium medium);

  // Times a step that gets each file's index, and says whether it worked.
  static void for_each(Round& round, const auto& step) {
    round.units = kCount;
    round.repeat([&] {
      size_t index = 0;
      while (index < kCount && step(index)) ++index;
      return index == kCount;
    });
  }

  std::string path;
  Fd folder;
  std::vector<std::string> names, paths;
};

Shared<SmallFiles> small_files(Medium medium);

// "stat on tmpfs".
inline std::string on(std::string_view name, Medium medium) {
  return fmt::format("{} on {}", name, name_of(medium));
}

}  // namespace ktrace::bench
