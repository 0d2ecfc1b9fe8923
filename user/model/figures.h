// The numbers that a row of a view can have: every metric, and a few that belong to one view alone.
#pragma once

#include <array>
#include <cmath>
#include <initializer_list>
#include <limits>
#include <optional>
#include <string_view>
#include <utility>

#include "model/metric_id.h"
#include "model/table.h"

namespace ktrace::inline model {

enum class Figure : uint8_t {
#define METRIC(key, ...) key,
#include "model/metrics.def"
  // In the order of kViewFigures.
  misses,
  hits,
};

// The figures that are not metrics.
inline constexpr auto kViewFigures = std::to_array<Column>({{"misses", Unit::count}, {"hits", Unit::count}});
inline constexpr size_t kFigureCount = kMetricCount + kViewFigures.size();

constexpr Figure figure_of(MetricId metric) { return static_cast<Figure>(metric); }

std::string_view key_of(Figure figure);
Unit unit_of(Figure figure);
inline bool is_time(Figure figure) { return unit_of(figure) == Unit::seconds; }
// The figure that holds the error of a count that may be an estimate.
std::optional<Figure> error_of(Figure figure);
bool is_count_error(Figure figure);
// True if two rows together have the larger of their values, and not the sum.
bool is_peak(Figure figure);

// A value for each figure that was measured.
class Figures {
 public:
  Figures() { values_.fill(std::numeric_limits<double>::quiet_NaN()); }
  Figures(std::initializer_list<std::pair<Figure, double>> values) : Figures() {
    for (const auto& [figure, value] : values) set(figure, value);
  }

  [[nodiscard]] bool has(Figure figure) const { return !std::isnan(values_[static_cast<size_t>(figure)]); }
  [[nodiscard]] std::optional<double> operator[](Figure figure) const {
    return has(figure) ? std::optional(values_[static_cast<size_t>(figure)]) : std::nullopt;
  }
  [[nodiscard]] bool empty() const;
  // Nothing, unless the figure is an estimated count.
  [[nodiscard]] std::optional<double> error(Figure figure) const;

  void set(Figure figure, double value) { values_[static_cast<size_t>(figure)] = value; }
  // Adds the value, or for a peak keeps the larger.
  void add(Figure figure, double value);

  // As a table holds it: a whole number, unless it is a time.
  [[nodiscard]] Value cell(Figure figure) const;

 private:
  std::array<double, kFigureCount> values_;  // NaN if not measured.
};

}  // namespace ktrace::inline model
