// The ways to copy a large file.
#pragma once

#include "bench/rigs/files.h"

namespace ktrace::bench {

enum class Way : uint8_t { read_write, sendfile, copy_file_range, link };

const char* name_of(Way way);

class Copier {
 public:
  explicit Copier(Way way) : way_(way) {}

  // Times the round's copies, from the cache and into it. The first that it ever makes is compared whole with
  // the source, and the rest in four places. Gives the last, which has no name.
  Fd copy(Round& round, const LargeFile& source);

 private:
  Way way_;
  bool compared_ = false;
};

// The share of its bytes, from 0 to 100, that lie in extents which another file has too.
double shared_percent(const Fd& file, size_t bytes);

}  // namespace ktrace::bench
