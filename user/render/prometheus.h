// The text that Prometheus scrapes, and that node-exporter reads from a *.prom file.
#pragma once

#include <ostream>

#include "model/package_totals.h"

namespace ktrace::render {

// What a running recorder knows of itself.
struct RecorderStatus {
  Nanos cpu{};
  int64_t peak_bytes = 0;
  int64_t segments = 0, unshipped = 0, thinned_unshipped = 0;
  bool can_write = true;
};

void write_prometheus(std::ostream& out, const PackageTotals& package_totals, const Meta& meta,
                      const std::optional<RecorderStatus>& status);

}  // namespace ktrace::render
