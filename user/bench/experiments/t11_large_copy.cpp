// 64 MiB, from the page cache and into it.
#include "bench/catalog.h"
#include "bench/rigs/copies.h"

namespace ktrace::bench {

Experiment large_copy_tax() {
  const Shared<LargeFile> source = large_file(Medium::disk, 64 * kMiB);
  const auto by = [=](Way way, double reference) {
    return timed(name_of(way), Scale::mb_per_s, reference, [=, copier = Copier(way)](Round& round) mutable {
      round.units = source(round).bytes;
      copier.copy(round, source(round));
    });
  };
  const Group group{{by(Way::read_write, 2837), by(Way::sendfile, 3345), by(Way::copy_file_range, 3521)}};
  return {"T11", "How fast is a large, cached file copied?", {group}};
}

}  // namespace ktrace::bench
