// Mapped memory, and what the kernel says of it.
#pragma once

#include <sys/mman.h>
#include <sys/resource.h>

#include "bench/experiment.h"

namespace ktrace::bench {

class Mapping {
 public:
  // Anonymous unless a file is given, which is then only read.
  explicit Mapping(size_t bytes, int flags = MAP_PRIVATE, int file = -1);
  ~Mapping();
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;

  [[nodiscard]] char* data() const { return data_; }
  [[nodiscard]] size_t pages() const { return bytes_ / kPage; }
  [[nodiscard]] size_t resident_pages() const;

  void advise(int advice);

  // Writes a byte in each page.
  void touch(char value);

 private:
  size_t bytes_;
  char* data_ = nullptr;
};

// Memory in small pages, all of them written.
class Ballast : public Mapping {
 public:
  Ballast(const Site& site, size_t bytes);
};

// Of this process.
rusage usage_now();

// How many minor faults `work` took.
size_t faults_in(const auto& work) {
  const long before = usage_now().ru_minflt;
  work();
  return static_cast<size_t>(usage_now().ru_minflt - before);
}

}  // namespace ktrace::bench
