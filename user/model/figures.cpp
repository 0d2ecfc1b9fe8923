#include "model/figures.h"

#include <algorithm>

#include "model/estimates.h"
#include "model/metrics.h"

namespace ktrace::inline model {
namespace {

struct FigureInfo {
  std::string_view key;
  Unit unit = Unit::count;
  bool peak = false;
  std::optional<Figure> error{};
  bool is_error = false;
};

const FigureInfo& info_of(Figure figure) {
  static const auto all = [] {
    std::array<FigureInfo, kFigureCount> list;
    size_t next = 0;
    for (const Metric& metric : metrics()) {
      const bool peak =
          metric.formula.op == Formula::Op::total && fold_of(metric.formula.counter) == Fold::peak;
      list.at(next++) = {metric.column.key, metric.column.unit, peak};
    }
    for (const Column& column : kViewFigures) list.at(next++) = {column.key, column.unit};
    for (const EstimatedCount& count : kEstimatedCounts) {
      list.at(static_cast<size_t>(count.metric)).error = figure_of(count.error);
      list.at(static_cast<size_t>(count.error)).is_error = true;
    }
    return list;
  }();
  return all[static_cast<size_t>(figure)];
}

}  // namespace

std::string_view key_of(Figure figure) { return info_of(figure).key; }
Unit unit_of(Figure figure) { return info_of(figure).unit; }
bool is_peak(Figure figure) { return info_of(figure).peak; }
std::optional<Figure> error_of(Figure figure) { return info_of(figure).error; }
bool is_count_error(Figure figure) { return info_of(figure).is_error; }

std::optional<double> Figures::error(Figure figure) const {
  const auto holder = error_of(figure);
  return holder ? (*this)[*holder] : std::nullopt;
}

bool Figures::empty() const {
  return std::ranges::all_of(values_, [](double value) { return std::isnan(value); });
}

void Figures::add(Figure figure, double value) {
  const double so_far = (*this)[figure].value_or(0);
  set(figure, is_peak(figure) ? std::max(so_far, value) : so_far + value);
}

Value Figures::cell(Figure figure) const {
  const auto value = (*this)[figure];
  if (!value) return {};
  return is_time(figure) ? Value(*value) : Value(int64_t{std::llround(*value)});
}

}  // namespace ktrace::inline model
