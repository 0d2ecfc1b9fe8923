// The totals of one of the two builds, and whether they can be compared with the other's.
#pragma once

#include <functional>

#include "analyze/views/image_sums.h"
#include "model/diff.h"

namespace ktrace::analyze {

struct BuildTotals {
  Meta meta;
  Figures figures;  // Empty if nothing passes the filter.
  // No recording was cut short, is still being written or lacks a segment. Or else the runs that --package
  // chose are whole all the same.
  bool finished = true;
  bool failed = false;
  bool thinned = false;  // See lacks_wanted_work.
  size_t builds = 0;     // The wrapped commands that are summed, unless --package chose among them.
};

// How the package runs of some images ended.
struct RunEndings {
  bool all_whole = true, any_failed = false;

  void add(const ScannedImage& scanned);
};

// `packages` has been given all the images of the input, grouped by package, and so has `endings`.
BuildTotals build_totals(const ViewInput& input, const std::shared_ptr<ImageSums>& packages,
                         const RunEndings& endings);

// `matters` says whether a loss spoils the figures that are to be compared.
std::optional<Mismatch> find_mismatch(const BuildTotals& before, const BuildTotals& after,
                                      const std::function<bool(Loss)>& matters);

}  // namespace ktrace::analyze
