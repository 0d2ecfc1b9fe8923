// The ways to read scattered pages of a file.
#pragma once

#include "bench/rigs/files.h"

namespace ktrace::bench {

enum class Engine : uint8_t { pread, io_uring, sqpoll };

struct Reading {
  Engine engine = Engine::pread;
  unsigned depth = 1;  // pread takes a thread for each.
};

// "io_uring at depth 32".
std::string name_of(const Reading& reading);

enum class Pages : uint8_t {
  cached,
  evicted,  // Through the cache, which has none of them.
  direct,   // Round it.
};

// Times reads of 4 KiB, and checks each. It also gives the aspects "CPU" and "poller's CPU", for one read.
// Evicted pages are read only once, so their case must not be calibrated.
void read_pages(Round& round, const LargeFile& large, Pages pages, const Reading& reading);

}  // namespace ktrace::bench
