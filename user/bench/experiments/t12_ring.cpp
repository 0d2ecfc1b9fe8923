// Measures what io_uring's batching saves when no read blocks.
#include "bench/catalog.h"
#include "bench/fixtures/reads.h"
#include "bench/fixtures/ring.h"

namespace ktrace::bench {
namespace {

constexpr unsigned kDepth = 32;

void nops(Round& round) {
  Ring ring(kDepth, std::nullopt);
  round.units = kDepth;
  round.repeat([&] { return ring.run_nops(kDepth); });
}

Group reads_on(Medium medium, double pread_reference, double ring_reference) {
  const LazyFixture<LargeFile> file = large_file(medium, 16 * kMiB);
  const auto by = [=](const ReadMethod& reading, double reference) {
    return timed(on(name_of(reading), medium), Scale::ns, reference,
                 [=](Round& round) { read_pages(round, file(round), Pages::cached, reading); });
  };
  return {{by({}, pread_reference), by({Engine::io_uring, kDepth}, ring_reference)}};
}

}  // namespace

Experiment ring_tax() {
  Group disk = reads_on(Medium::disk, 540, 594);
  disk.cases.push_back(timed("io_uring NOP in a batch", Scale::ns, 47.7, nops));
  return {"T12", "Does io_uring beat pread on cached data?", {disk, reads_on(Medium::tmpfs, 602, 1672)}};
}

}  // namespace ktrace::bench
