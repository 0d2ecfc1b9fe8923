// The views whose rows are places in the filesystem.
#include <algorithm>
#include <deque>

#include "analyze/blame_sums.h"
#include "analyze/string_list.h"
#include "analyze/views.h"

namespace ktrace::analyze {
namespace {

class PlaceRows : public CostRows {
 public:
  PlaceRows(BlameSums& places, bool hits_known, bool timed) : hits_known_(hits_known), timed_(timed) {
    std::string label;
    places.for_each([&](const BlameSum& place) {
      labels_.push_back(label.assign(place.name).append(1, '\0').append(place.origin));
      rows_.push_back({place.sums.misses, place.sums.hits, place.sums.miss_cpu + place.sums.hit_cpu});
    });
  }

  [[nodiscard]] std::vector<CostColumn> columns() const override {
    return {{{"name", Unit::text, true}, &RowName::name},
            figure_column(Figure::misses, true),
            figure_column(Figure::hits, true),
            figure_column(Figure::lookup_s, true),
            {{"origin", Unit::text, true}, &RowName::origin}};
  }
  [[nodiscard]] std::vector<Figure> usual_order() const override {
    return {Figure::lookup_s, Figure::misses};
  }
  [[nodiscard]] size_t size() const override { return rows_.size(); }

  [[nodiscard]] RowLabels labels(size_t row) const override {
    const std::string_view label = labels_[row];
    const size_t end = label.rfind('\0');
    return {{.name = std::string(label.substr(0, end)), .origin = std::string(label.substr(end + 1))}};
  }

  [[nodiscard]] Value figure(size_t row, Figure figure) const override {
    const Lookups& lookups = rows_[row];
    if (figure == Figure::misses) return lookups.misses;
    if (figure == Figure::hits) return hits_known_ ? Value(lookups.hits) : Value();
    return timed_ ? Value(to_seconds(lookups.cpu)) : Value();
  }

 private:
  struct Lookups {
    int64_t misses, hits;
    Nanos cpu;
  };

  bool hits_known_, timed_;
  StringList labels_;  // The name, a NUL, and the origin.
  std::deque<Lookups> rows_;
};

std::shared_ptr<CostRows> sum_places(const ViewInput& input, Blame::Kind kind, Meta& meta) {
  if (input.observer) scan_images(input, store::ImageParts::sums, [](const ScannedImage& /*image*/) {});
  BlameSums places({.kind = kind, .by_origin = true});
  const bool hits_known = std::ranges::any_of(input.recordings, [](const auto& recording) {
    return recording->run().measured.has(Measure::all_paths);
  });
  bool timed = false;
  for (const auto& recording : input.recordings) {
    const Run& run = recording->run();
    timed |= run.measured.has(Measure::call_times);
    const bool all_paths = run.measured.has(Measure::all_paths);
    if (!run.measured.has(Measure::search_dirs)) {
      meta.warnings.push_back({Warning::Kind::paths_unseen, {}, {std::string(name_of(run.detail))}});
    } else if (!all_paths && (kind == Blame::Kind::path || hits_known)) {
      meta.warnings.push_back({Warning::Kind::hits_unrecorded, {}, {recording->path()}});
    }
    if (recording->is_cut()) meta.warnings.push_back({Warning::Kind::view_has_no_times});
    Filter filter(input.query, *recording);
    recording->for_each_blame([&](const Blame& blame) {
      if (blame.kind != kind || !filter.passes(blame)) return;
      Blame::Sums sums = blame.sums;
      // Without all paths, the hits that findings use are only some of them.
      if (!all_paths) sums = {.misses = sums.misses, .miss_cpu = sums.miss_cpu};
      if (sums.misses + sums.hits > 0) places.add(blame, sums);
    });
  }
  return std::make_shared<PlaceRows>(places, hits_known, timed);
}

}  // namespace

std::shared_ptr<CostRows> by_dir(const ViewInput& input, Meta& meta) {
  return sum_places(input, Blame::Kind::dir, meta);
}

std::shared_ptr<CostRows> by_path(const ViewInput& input, Meta& meta) {
  return sum_places(input, Blame::Kind::path, meta);
}

}  // namespace ktrace::analyze
