// The metrics that the page shows: those of metrics.def that have a `.page`. The page gets their formulas as
// data, and for each process just the numbers that the formulas read. page/data.js evaluates them.
#pragma once

#include <variant>
#include <vector>

#include "model/metrics.h"
#include "render/html/packing.h"

namespace ktrace::render {

class PageMetrics {
 public:
  // With `estimates`, the page also gets the errors of its counts. `sort_key` may name one more metric.
  PageMetrics(const Context& context, bool estimates, std::string_view sort_key);

  // `Data.metrics` and `Data.inputs` of page/types.d.ts.
  [[nodiscard]] const Json& definitions() const { return definitions_; }
  [[nodiscard]] Json inputs() const;
  // For each time that is sampled, the most that a 0 may stand for.
  [[nodiscard]] const Json& missed_s() const { return missed_s_; }

  void add_process(ColumnGroup& processes, const Image& image) const;

 private:
  // A number that the page has for each process.
  struct Input {
    std::variant<Counter, Property> source;
    std::string_view key;
    int64_t unit = 1;  // Values are rounded to whole units, which compress better.
    Fold fold = Fold::sum;
  };

  // These add the input, unless it is there, and return its key.
  std::string_view use(Counter counter);
  std::string_view use(const Input& input);
  Json formula_json(const Formula& formula, const Context& context);
  Json property_json(Property property, const Context& context);

  std::vector<Input> inputs_;
  Json definitions_ = Json::array(), missed_s_ = Json::object();
};

}  // namespace ktrace::render
