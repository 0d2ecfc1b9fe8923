#include "bench/rigs/memory.h"

#include <algorithm>

namespace ktrace::bench {

Mapping::Mapping(size_t bytes, int flags, int file) : bytes_(bytes) {
  if (bytes == 0) return;
  void* address = file < 0 ? mmap(nullptr, bytes, PROT_READ | PROT_WRITE, flags | MAP_ANONYMOUS, -1, 0)
                           : mmap(nullptr, bytes, PROT_READ, flags, file, 0);
  if (address == MAP_FAILED) throw system_error("cannot map memory", errno);
  data_ = static_cast<char*>(address);
}

Mapping::~Mapping() {
  if (data_ != nullptr) munmap(data_, bytes_);
}

size_t Mapping::resident_pages() const {
  std::vector<unsigned char> states(pages());
  must(mincore(data_, bytes_, states.data()), "ask which pages are in memory");
  return static_cast<size_t>(
      std::ranges::count_if(states, [](unsigned char state) { return (state & 1) != 0; }));
}

void Mapping::advise(int advice) { madvise(data_, bytes_, advice); }

void Mapping::touch(char value) {
  for (size_t at = 0; at < bytes_; at += kPage) static_cast<volatile char*>(data_)[at] = value;
}

Ballast::Ballast(const Site& site, size_t bytes) : Mapping((site.reserve({.memory = bytes}), bytes)) {
  advise(MADV_NOHUGEPAGE);
  touch(1);
  prove(resident_pages() == pages(), "the memory that was written is not resident");
}

rusage usage_now() {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  return usage;
}

}  // namespace ktrace::bench
