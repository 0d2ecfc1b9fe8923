#include "analyze/diff/gates.h"

#include <algorithm>
#include <charconv>
#include <cmath>

#include "model/metrics.h"

namespace ktrace::analyze {
namespace {

bool can_gate(const Metric& metric) {
  return metric.column.unit != Unit::id && metric.id != MetricId::unexplained_s &&
         metric.id != MetricId::kernel_error_s && !is_count_error(figure_of(metric.id));
}

// Then the estimate is too low, by more than its error allows for.
bool missed_windows_of(const BuildTotals& build, Figure figure) {
  return build.figures.error(figure) &&
         std::ranges::count(build.meta.warnings, Warning::Kind::windows_missed, &Warning::kind) > 0;
}

}  // namespace

Gate parse_gate(const std::string& text) {
  const size_t equals = std::min(text.find('='), text.size());
  const std::string key = text.substr(0, equals);
  std::string_view limit = std::string_view(text).substr(std::min(equals + 1, text.size()));
  if (limit.starts_with('+')) limit.remove_prefix(1);
  double percent = 0;
  const auto [rest, error] = std::from_chars(limit.begin(), limit.end(), percent, std::chars_format::fixed);
  if (error != std::errc() || std::string_view(rest, limit.end()) != "%" || !std::isfinite(percent) ||
      std::signbit(percent))
    throw Error("--fail-over " + text + " is not KEY=+N%", "write it as in: --fail-over open=+10%");
  std::string keys;
  for (const Metric& metric : metrics()) {
    if (!can_gate(metric)) continue;
    if (metric.column.key == key) return {metric.id, percent};
    keys.append(" ").append(metric.column.key);
  }
  throw Error("--fail-over " + text + " names no metric", "use one of:" + keys);
}

GateResult judge(const Gate& gate, const BuildTotals& before, const BuildTotals& after, const Noise& noise) {
  const Figure figure = figure_of(gate.metric);
  auto mismatch = find_mismatch(before, after, [&](Loss loss) { return affects_metric(loss, gate.metric); });
  if (!mismatch && missed_windows_of(before, figure))
    mismatch = Mismatch{Mismatch::Kind::windows_missed, true};
  if (!mismatch && missed_windows_of(after, figure))
    mismatch = Mismatch{Mismatch::Kind::windows_missed, false};
  if (!mismatch) return judge(gate, before.figures, after.figures, noise);
  return {.gate = gate,
          .verdict = Verdict::not_judged,
          .mismatch = mismatch,
          .before = before.figures,
          .after = after.figures};
}

GateResult judge(const Gate& gate, const Figures& before, const Figures& after, const Noise& noise) {
  const Figure figure = figure_of(gate.metric);
  const auto from = before[figure], to = after[figure];
  GateResult result{.gate = gate, .before = before, .after = after};
  const auto not_judged = [&](Mismatch::Kind why) {
    result.verdict = Verdict::not_judged;
    result.mismatch = Mismatch{why};
    return result;
  };
  if (!from || !to) return not_judged(Mismatch::Kind::not_measured);
  const auto is_over = [&](double old_value, double new_value) {
    return (new_value - old_value) * 100 > old_value * gate.percent;
  };
  // An estimate may be anywhere within its error, and the verdict must hold for all of that.
  const double from_error = before.error(figure).value_or(0), to_error = after.error(figure).value_or(0);
  const bool may_be_over = is_over(std::max(*from - from_error, 0.0), *to + to_error);
  if (may_be_over && !is_over(*from + from_error, *to - to_error))
    return not_judged(Mismatch::Kind::within_error);
  result.may_fail_by_chance = is_time(figure) && gate.percent < 100 * noise.time_share;
  if (!may_be_over) return result;
  if (*to - *from <= std::max(is_time(figure) ? kNoiseSeconds : 0, noise.spread[figure].value_or(0))) {
    result.verdict = Verdict::within_noise;
  } else {
    result.verdict = Verdict::failed;
    result.cause = Change(before, after, noise).cause_of(figure);
  }
  return result;
}

}  // namespace ktrace::analyze
