// The rows of a view that adds up images. Its figures are the metrics.
#pragma once

#include <deque>

#include "analyze/views/cost_rows.h"
#include "analyze/views/image_scan.h"
#include "model/metrics.h"

namespace ktrace::analyze {

inline constexpr size_t kNotInView = SIZE_MAX;

// Says which row an image is in, and what a row is called.
class Grouping {
 public:
  Grouping() = default;
  Grouping(const Grouping&) = delete;
  Grouping& operator=(const Grouping&) = delete;
  virtual ~Grouping() = default;

  // The columns before the metrics.
  [[nodiscard]] virtual std::vector<CostColumn> columns() const = 0;
  // A row is one run of a build, so people are shown how long it took, and whether it is still running.
  [[nodiscard]] virtual bool is_of_runs() const { return false; }
  // Rows are numbered from 0 in order of first sight. The recordings come one after another.
  virtual size_t row_of(store::Recording& recording, const Image& image) = 0;
  // Frees what only row_of needs.
  virtual void finish() {}
  [[nodiscard]] virtual RowLabels labels(size_t row) const = 0;
  // For `meta.named_share`: whether the row has a real name. Nothing if the view has no such share.
  [[nodiscard]] virtual std::optional<bool> is_named(const store::Recording& /*recording*/,
                                                     const Image& /*image*/) const {
    return std::nullopt;
  }
};

class ImageSums : public CostRows {
 public:
  ImageSums(store::Recordings recordings, std::unique_ptr<Grouping> grouping)
      : recordings_(std::move(recordings)), grouping_(std::move(grouping)) {}

  // Call `add` with every image, wanted or not, and then `finish`, which fills in the named share.
  void add(const ScannedImage& scanned);
  void finish(Meta& meta);

  [[nodiscard]] const Totals& totals(size_t row) const { return rows_[row]; }
  // The sum of all rows, without a wall time, since rows overlap in time.
  [[nodiscard]] Totals total() const;
  [[nodiscard]] const Context& context() const { return context_; }

  [[nodiscard]] std::vector<CostColumn> columns() const override;
  [[nodiscard]] std::vector<Figure> usual_order() const override;
  [[nodiscard]] size_t size() const override { return rows_.size(); }
  [[nodiscard]] RowLabels labels(size_t row) const override { return grouping_->labels(row); }
  [[nodiscard]] Value figure(size_t row, Figure figure) const override;
  [[nodiscard]] Row sum(std::span<const size_t> rows) const override;

 private:
  store::Recordings recordings_;  // Kept open, since labels are read on demand.
  std::unique_ptr<Grouping> grouping_;
  std::deque<Totals> rows_;
  Totals all_ticks_;  // Also of the images that are in no row.
  Context context_;
  int64_t cpu_ns_ = 0, named_cpu_ns_ = 0;
};

std::shared_ptr<ImageSums> sum_images(const ViewInput& input, std::unique_ptr<Grouping> grouping, Meta& meta);

}  // namespace ktrace::analyze
