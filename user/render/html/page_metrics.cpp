#include "render/html/page_metrics.h"

#include <algorithm>
#include <array>

#include "model/causes.h"
#include "model/figures.h"
#include "model/headings.h"

namespace ktrace::render {
namespace {

// page/chart.js draws these, whatever the table's columns are.
constexpr std::array kChartCounters = {Counter::stat, Counter::stat_failed, Counter::open,
                                       Counter::open_failed};

}  // namespace

PageMetrics::PageMetrics(const Context& context, bool estimates, std::string_view sort_key) {
  std::vector<const Metric*> shown;
  for (const Metric& metric : metrics()) {
    if (metric.options.page != 0 || metric.column.key == sort_key) shown.push_back(&metric);
  }
  std::ranges::stable_sort(shown, {}, [](const Metric* metric) { return metric->options.page; });
  if (estimates && sort_key != "estimated") shown.push_back(&metric_of(MetricId::estimated));
  const auto define = [&](const Metric& metric, std::string_view own_heading) {
    definitions_.push_back(
        {{"key", metric.column.key},
         {"heading", own_heading.empty() ? heading({}, metric.column) : std::string(own_heading)},
         {"unit", name_of(metric.column.unit)},
         {"formula", formula_json(metric.formula, context)}});
  };
  for (const Metric* metric : shown) {
    define(*metric, metric->options.page_heading);
    if (const auto error = error_of(figure_of(metric->id)); error && estimates)
      define(metric_of(static_cast<MetricId>(*error)), "+/-");
  }
  for (const Counter counter : kChartCounters) use(counter);
  constexpr double kLongestTick = 0.01;
  missed_s_["system_s"] = missed_seconds(kLongestTick);
  if (context.sample_period_s == 0) return;
  missed_s_["kernel_s"] = missed_seconds(context.sample_period_s);
  for (const CauseInfo& cause : kCauses)
    missed_s_[std::string(metric_of(cause.metric).column.key)] = missed_seconds(context.sample_period_s);
}

std::string_view PageMetrics::use(Counter counter) {
  constexpr int64_t kMicrosecond = 1000, kMemoryPage = 4096;
  const std::string_view name = name_of(counter);
  if (counter == Counter::estimated_ns) return use({counter, name});  // Rounded to 0, it would read as exact.
  const bool is_memory = name.ends_with("_bytes") && fold_of(counter) == Fold::peak;
  return use({counter, name,
              name.ends_with("_ns") ? kMicrosecond
              : is_memory           ? kMemoryPage
                                    : 1,
              fold_of(counter)});
}

std::string_view PageMetrics::use(const Input& input) {
  if (std::ranges::count(inputs_, input.key, &Input::key) == 0) inputs_.push_back(input);
  return input.key;
}

Json PageMetrics::formula_json(const Formula& formula, const Context& context) {
  const auto applied = [&](const char* op) {
    Json operands = Json::array();
    for (const Formula& operand : formula.operands) operands.push_back(formula_json(operand, context));
    return Json{{"op", op}, {"operands", operands}};
  };
  switch (formula.op) {
    case Formula::Op::total:
      return {{"op", "total"}, {"input", use(formula.counter)}};
    case Formula::Op::grand_total:
      return {{"op", "grand_total"}, {"input", use(formula.counter)}};
    case Formula::Op::property:
      return property_json(formula.property, context);
    case Formula::Op::add:
      return applied("add");
    case Formula::Op::subtract:
      return applied("subtract");
    case Formula::Op::multiply:
      return applied("multiply");
    case Formula::Op::divide:
      return applied("divide");
    case Formula::Op::square_root:
      return applied("square_root");
    case Formula::Op::coalesce:
      return applied("coalesce");
    case Formula::Op::constant:
      break;
  }
  return {{"op", "constant"}, {"value", formula.constant}};
}

Json PageMetrics::property_json(Property property, const Context& context) {
  const auto total_of = [&](std::string_view key, Fold fold) {
    return Json{{"op", "total"}, {"input", use({property, key, 1, fold})}};
  };
  switch (property) {
    case Property::processes:
      return total_of("processes", Fold::sum);
    case Property::execs:
      return total_of("execs", Fold::sum);
    case Property::running:
      return total_of("running", Fold::sum);
    case Property::partial:
      return total_of("partial", Fold::peak);
    case Property::wall_ns:
      return {{"op", "wall_ns"}};
    case Property::sample_period_s:
      break;
  }
  return formula_json(constant(context.sample_period_s), context);
}

Json PageMetrics::inputs() const {
  Json all = Json::object();
  for (const Input& input : inputs_)
    all[std::string(input.key)] = {{"unit", input.unit}, {"peak", input.fold == Fold::peak}};
  return all;
}

void PageMetrics::add_process(ColumnGroup& processes, const Image& image) const {
  static const Context none;
  Totals own;
  own.add(image, {}, {});
  for (const auto& [source, key, unit, fold] : inputs_) {
    if (const auto* counter = std::get_if<Counter>(&source)) {
      const auto value = image.counters[*counter];
      processes.add_json(key, value ? Json(*value / unit + *value % unit * 2 / unit) : Json());
    } else {
      const auto value = evaluate(property(std::get<Property>(source)), own, none);
      processes.add_json(key, static_cast<int64_t>(value.value_or(0)));
    }
  }
}

}  // namespace ktrace::render
