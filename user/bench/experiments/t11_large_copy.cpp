// Measures copying 64 MiB, from and into the page cache.
#include "bench/catalog.h"
#include "bench/fixtures/copies.h"

namespace ktrace::bench {

Experiment large_copy_tax() {
  const LazyFixture<LargeFile> source = large_file(Medium::disk, 64 * kMiB);
  const auto by = [=](CopyMethod method, double reference) {
    return timed(name_of(method), Scale::mb_per_s, reference,
                 [=, copier = Copier(method)](Round& round) mutable {
                   round.units = source(round).bytes;
                   copier.copy(round, source(round));
                 });
  };
  const Group group{{by(CopyMethod::read_write, 2837), by(CopyMethod::sendfile, 3345),
                     by(CopyMethod::copy_file_range, 3521)}};
  return {"T11", "How fast is a large, cached file copied?", {group}};
}

}  // namespace ktrace::bench
