// Compares cold and warm reads. Only our own file is dropped from the page cache; a disk's or a hypervisor's
// cache may still hold it.
#include <array>

#include "bench/catalog.h"
#include "bench/fixtures/reads.h"

namespace ktrace::bench {
namespace {

constexpr size_t kCachedBytes = 64 * kMiB;

void read_through(Round& round, const LargeFile& large, bool cold) {
  std::vector<uint64_t> words(kMiB / sizeof(uint64_t));
  round.units = large.bytes;
  for (int64_t pass = 0; pass < round.repeats; ++pass) {
    cold ? large.evict() : large.cache();
    round.time([&] {
      for (size_t offset = 0; offset < large.bytes; offset += kMiB) {
        verify(pread(large.file.get(), words.data(), kMiB, static_cast<off_t>(offset)) == kMiB &&
                   words[0] == LargeFile::word_at(offset),
               "a read gave the wrong bytes");
      }
    });
  }
}

Group sequential() {
  const LazyFixture<LargeFile> file = large_file(Medium::disk, kCachedBytes);
  return {{timed("read cold", Scale::mb_per_s, 2300,
                 [=](Round& round) { read_through(round, file(round), true); }),
           timed("read warm", Scale::mb_per_s, 9000,
                 [=](Round& round) { read_through(round, file(round), false); })}};
}

Group scattered(const char* kind, Pages pages, double reference_gain) {
  const LazyFixture<LargeFile> file = large_file(Medium::disk, kCachedBytes);
  const auto by = [=](const ReadMethod& reading, std::optional<double> ratio) {
    return Case{fmt::format("{} {}", kind, name_of(reading)),
                {{Scale::ns, {}, "", ratio}},
                [=](Round& round) { read_pages(round, file(round), pages, reading); },
                pages == Pages::cached};
  };
  return {{by({}, std::nullopt), by({Engine::io_uring, 64}, 1 / reference_gain)}};
}

// Overwrites a page and waits for the disk. A page that is still dirty cannot be dropped, which is the check.
Case synced_write() {
  const LazyFixture<LargeFile> shared = large_file(Medium::disk, kMiB);
  return timed("write 4 KiB and fsync", Scale::us, 609, [=](Round& round) {
    const LargeFile& large = shared(round);
    std::array<char, kPage> page{};
    verify(pread(large.file.get(), page.data(), kPage, 0) == kPage, "a read fell short");
    round.repeat([&] {
      return pwrite(large.file.get(), page.data(), kPage, 0) == kPage && fsync(large.file.get()) == 0;
    });
    large.evict();
    verify(large.matches(large.file, true), "the disk has other bytes");
  });
}

}  // namespace

Experiment cache_experiment() {
  return {"cache",
          "What is the page cache worth?",
          {sequential(),
           scattered("cold", Pages::evicted, 4.0),
           scattered("warm", Pages::cached, 1.08),
           {{synced_write()}}}};
}

}  // namespace ktrace::bench
