// The view whose rows are source directories, each with all that is below it.
#include <algorithm>
#include <deque>
#include <unordered_map>

#include "analyze/meta.h"
#include "analyze/source_dirs.h"
#include "analyze/views.h"
#include "base/path.h"
#include "model/metrics.h"

namespace ktrace::analyze {
namespace {

constexpr size_t kNoDirectory = SIZE_MAX;

class TreeRows : public CostRows {
 public:
  TreeRows(const ViewInput& input, const Meta& meta) {
    Totals all;
    scan_images(input, store::ImageParts::all, [&](const ScannedImage& scanned) {
      all.counters += scanned.image.counters;
      if (!scanned.wanted) return;
      const size_t own = directory_of(scanned.recording, scanned.image);
      directories_[own].has_own_work = true;
      for (size_t at = own; at != kNoDirectory; at = directories_[at].parent)
        directories_[at].totals.add(scanned.image, scanned.start, scanned.end);
    });
    context_ = context_of(all, meta.recordings);
    choose_rows(input.query.depth.value_or(SIZE_MAX));
  }

  [[nodiscard]] std::vector<CostColumn> columns() const override {
    std::vector<CostColumn> columns = {
        {{.key = "name", .brief = true, .heading = "directory"}, &RowName::name}, {{"depth", Unit::id}}};
    for (const Metric& metric : metrics()) columns.push_back({metric.column, figure_of(metric.id)});
    return columns;
  }

  [[nodiscard]] std::vector<Figure> usual_order() const override { return {Figure::cpu_s}; }

  [[nodiscard]] size_t size() const override { return rows_.size(); }

  [[nodiscard]] RowLabels labels(size_t row) const override {
    const Directory& directory = directories_[rows_[row]];
    return {{directory.path}, {static_cast<int64_t>(directory.depth)}};
  }

  [[nodiscard]] Value figure(size_t row, Figure figure) const override {
    return metric_of(static_cast<MetricId>(figure)).of(directories_[rows_[row]].totals, context_);
  }

 private:
  struct Directory {
    std::string path;
    size_t parent = kNoDirectory;  // Which comes before it.
    size_t children = 0, depth = 0;
    bool has_own_work = false, is_within_top = false;
    Totals totals{};
  };

  size_t find_or_add(const std::string& path) {  // NOLINT(misc-no-recursion): as deep as the path.
    if (const auto known = places_.find(path); known != places_.end()) return known->second;
    const std::string above(dir_name(path));
    const size_t parent = above.starts_with('/') && above != "/" ? find_or_add(above) : kNoDirectory;
    if (parent != kNoDirectory) ++directories_[parent].children;
    directories_.push_back({path, parent});
    return places_[path] = directories_.size() - 1;
  }

  size_t directory_of(store::Recording& recording, const Image& image) {
    if (std::exchange(recording_, &recording) != &recording) of_compile_.clear();
    if (const auto known = of_compile_.find(image.compile); known != of_compile_.end()) return known->second;
    const size_t place = find_or_add(source_dir_of(recording, image));
    if (image.compile != 0) of_compile_[image.compile] = place;
    return place;
  }

  // Depth counts from each top: the lowest directory that still holds all the work of its part of the
  // filesystem.
  void choose_rows(size_t most_depth) {
    for (size_t at = 0; at < directories_.size(); ++at) {
      Directory& directory = directories_[at];
      const bool below_top = directory.parent != kNoDirectory && directories_[directory.parent].is_within_top;
      directory.is_within_top = below_top || directory.has_own_work || directory.children > 1;
      directory.depth = below_top ? directories_[directory.parent].depth + 1 : 0;
      if (directory.is_within_top && directory.depth <= most_depth) rows_.push_back(at);
    }
  }

  std::deque<Directory> directories_;
  std::unordered_map<std::string, size_t> places_;
  const store::Recording* recording_ = nullptr;
  std::unordered_map<Id, size_t> of_compile_;
  std::vector<size_t> rows_;
  Context context_;
};

}  // namespace

Table by_tree(const ViewInput& input) {
  Meta meta = meta_of(input.recordings);
  const auto rows = std::make_shared<TreeRows>(input, meta);
  Table table = sorted_result(rows, std::move(meta), input.query).table;
  table.sum_from = nullptr;  // A process is in several rows.
  if (table.size > 0)
    table.legend = "Each directory takes in those below it. A compile counts under its source.";
  return table;
}

}  // namespace ktrace::analyze
