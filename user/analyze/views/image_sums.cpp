#include "analyze/views/image_sums.h"

#include <algorithm>

namespace ktrace::analyze {

void ImageSums::add(const ScannedImage& scanned) {
  const Image& image = scanned.image;
  for (const Counter ticks : {Counter::user_tick_ns, Counter::system_tick_ns})
    all_ticks_.counters.add(ticks, image.counters[ticks].value_or(0));
  const size_t row = scanned.wanted ? grouping_->row_of(scanned.recording, image) : kNotInView;
  if (row == kNotInView) return;
  if (row == rows_.size()) rows_.emplace_back();
  rows_[row].add(image, scanned.start, scanned.end);
  if (const auto named = grouping_->is_named(scanned.recording, image)) {
    const int64_t cpu = image.counters[Counter::run_ns].value_or(0);
    cpu_ns_ += cpu;
    named_cpu_ns_ += *named ? cpu : 0;
  }
}

void ImageSums::finish(Meta& meta) {
  grouping_->finish();
  context_ = context_of(all_ticks_, meta.recordings);
  if (cpu_ns_ > 0) meta.named_share = static_cast<double>(named_cpu_ns_) / static_cast<double>(cpu_ns_);
}

Totals ImageSums::total() const {
  Totals sum;
  for (const Totals& row : rows_) sum += row;
  return sum;
}

std::vector<CostColumn> ImageSums::columns() const {
  std::vector<CostColumn> columns = grouping_->columns();
  for (const Metric& metric : metrics()) {
    columns.push_back({metric.column, figure_of(metric.id)});
    if (!grouping_->is_of_runs() || (metric.id != MetricId::wall_s && metric.id != MetricId::running))
      continue;
    columns.back().column.brief = true;
    if (metric.id == MetricId::running) columns.back().column.usual = "0";
  }
  return columns;
}

std::vector<Figure> ImageSums::usual_order() const {
  return {Figure::kernel_s, Figure::system_s, Figure::syscalls, Figure::cpu_s};
}

Value ImageSums::figure(size_t row, Figure figure) const {
  return metric_of(static_cast<MetricId>(figure)).of(rows_[row], context_);
}

Row ImageSums::sum(std::span<const size_t> rows) const {
  Totals sum;
  for (const size_t row : rows) sum += rows_[row];
  Row cells(grouping_->columns().size());
  for (const Metric& metric : metrics())
    cells.push_back(metric.id == MetricId::wall_s ? Value() : metric.of(sum, context_));
  return cells;
}

std::shared_ptr<ImageSums> sum_images(const ViewInput& input, std::unique_ptr<Grouping> grouping,
                                      Meta& meta) {
  auto sums = std::make_shared<ImageSums>(input.recordings, std::move(grouping));
  scan_images(input, store::ImageParts::sums, [&](const ScannedImage& scanned) { sums->add(scanned); });
  sums->finish(meta);
  if (input.query.is_filtered() || std::ranges::any_of(input.recordings, &store::Recording::is_cut))
    meta.rows_overhead_s = to_seconds(sums->total().time(Counter::overhead_ns));
  return sums;
}

}  // namespace ktrace::analyze
