// The totals of one of the two builds, and whether they can be compared with the other's.
#pragma once

#include <functional>

#include "analyze/views/image_sums.h"
#include "model/diff.h"

namespace ktrace::analyze {

struct BuildTotals {
  Meta meta;
  Figures figures;       // Empty if nothing passes the filter.
  bool finished = true;  // No recording was cut short, is still being written or lacks a segment.
};

// `packages` has been given all the images of the input, grouped by package.
BuildTotals build_totals(const ViewInput& input, const std::shared_ptr<ImageSums>& packages);

bool has_failed(const Meta& meta);

// `matters` says whether a loss spoils the figures that are to be compared.
std::optional<Mismatch> find_mismatch(const BuildTotals& before, const BuildTotals& after,
                                      const std::function<bool(Loss)>& matters);

}  // namespace ktrace::analyze
