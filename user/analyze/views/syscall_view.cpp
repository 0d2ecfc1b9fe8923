// The view whose rows are system calls.
#include <algorithm>
#include <cmath>
#include <unordered_map>

#include "analyze/views.h"
#include "model/estimates.h"
#include "model/metrics.h"

namespace ktrace::analyze {
namespace {

struct SyscallRow : CallCount {
  Nanos child_wait{};   // The part of `wait` that was for a child.
  Totals for_errors{};  // Holds counters only if some of the calls were estimated.
};

// A recording holds only the variance of all of an image's calls together. One call's is at most that, and at
// most what it would be had all its calls come in one window. Where images share a window, the call's share
// of the image's variance can be more than the second.
void add_bound_of_variance(Counters& row, const CallCount& count, const Counters& image) {
  const auto of_image = [&](Counter counter) { return static_cast<double>(image[counter].value_or(0)); };
  const auto share_of = [&](Counter counter, int64_t part, Counter whole) {
    return of_image(counter) * static_cast<double>(part) / std::max(of_image(whole), 1.0);
  };
  const auto add_bound = [&](Counter variance, int64_t part, Counter whole) {
    const double in_one_window = std::pow(static_cast<double>(part), 2) / kVarianceUnit;
    const double bound =
        std::max(std::min(in_one_window, of_image(variance)), share_of(variance, part, whole));
    row.add(variance, std::llround(std::ceil(bound)));
  };
  add_bound(Counter::syscalls_variance, count.calls, Counter::syscalls);
  add_bound(Counter::errors_variance, count.errors, Counter::errors);
  row.add(Counter::uncertain_calls,
          std::llround(std::ceil(share_of(Counter::uncertain_calls, count.calls, Counter::syscalls))));
}

// A thinned segment has only these sums of its calls.
CallCount all_calls_of(const Counters& sum) {
  return {&syscall_named(kThinnedRow), sum[Counter::syscalls].value_or(0), sum[Counter::errors].value_or(0),
          kernel_time(sum).value_or(Nanos()), sum.time(Counter::wait_ns) + sum.time(Counter::child_wait_ns)};
}

class SyscallRows : public CostRows {
 public:
  SyscallRows(std::vector<SyscallRow> calls, bool timed) : calls_(std::move(calls)), timed_(timed) {
    std::ranges::sort(calls_, {}, [](const CallCount& count) { return std::string_view(count.call->name); });
  }

  [[nodiscard]] std::vector<CostColumn> columns() const override {
    return {{{"name", Unit::text, true}, &RowName::name},
            figure_column(Figure::syscalls, true),
            figure_column(Figure::errors, true),
            figure_column(Figure::kernel_s, true),
            figure_column(Figure::wait_s, true),
            figure_column(Figure::child_wait_s, false),
            {metric_of(MetricId::estimated).column, Figure::estimated},
            figure_column(Figure::syscalls_error, false),
            figure_column(Figure::errors_error, false)};
  }
  [[nodiscard]] std::vector<Figure> usual_order() const override {
    return {Figure::kernel_s, Figure::syscalls};
  }
  [[nodiscard]] size_t size() const override { return calls_.size(); }
  [[nodiscard]] RowLabels labels(size_t row) const override { return {{calls_[row].call->name}}; }

  [[nodiscard]] Value figure(size_t row, Figure figure) const override {
    const SyscallRow& count = calls_[row];
    if (figure == Figure::syscalls) return count.calls;
    if (figure == Figure::errors) return count.errors;
    if (figure == Figure::estimated || is_count_error(figure))
      return metric_of(static_cast<MetricId>(figure)).of(count.for_errors, {});
    if (!timed_) return {};
    if (figure == Figure::kernel_s) return to_seconds(count.cpu);
    return to_seconds(figure == Figure::wait_s ? count.wait - count.child_wait : count.child_wait);
  }

 private:
  std::vector<SyscallRow> calls_;
  bool timed_;
};

}  // namespace

std::shared_ptr<CostRows> by_syscall(const ViewInput& input, Meta& meta) {
  std::unordered_map<const Syscall*, size_t> places;
  std::vector<SyscallRow> calls;
  Counters uncounted;  // Any call may be among those that were not counted, so these hold for every row.
  bool timed = false;
  scan_images(input, store::ImageParts::all, [&](const ScannedImage& scanned) {
    if (!scanned.wanted) return;
    timed |= scanned.image.counters[Counter::wait_ns].has_value();
    const Counters& counters = scanned.image.counters;
    const bool estimated = counters[Counter::estimated_ns] > 0;
    for (const Counter counter : {Counter::estimated_ns, Counter::uncounted_calls}) {
      if (estimated) uncounted.add(counter, counters[counter].value_or(0));
    }
    const auto add = [&](const CallCount& count, Nanos child_wait) {
      const auto [place, added] = places.try_emplace(count.call, calls.size());
      if (added) calls.emplace_back().call = count.call;
      calls[place->second] += count;
      calls[place->second].child_wait += child_wait;
      if (estimated) add_bound_of_variance(calls[place->second].for_errors.counters, count, counters);
    };
    for (const CallCount& count : scanned.image.calls)
      add(count, count.call->waits_for_child ? count.wait : Nanos());
    if (scanned.image.sum && counters[Counter::syscalls])
      add(all_calls_of(counters), counters.time(Counter::child_wait_ns));
  });
  if (uncounted[Counter::estimated_ns]) {
    meta.warnings.push_back({Warning::Kind::calls_estimated});
    for (SyscallRow& row : calls) {
      row.for_errors.counters += uncounted;
      row.for_errors.counters.set(Counter::syscalls, row.calls);
      row.for_errors.counters.set(Counter::errors, row.errors);
    }
  }
  for (const auto& recording : input.recordings) {
    const Run& run = recording->run();
    if (run.measured.has(Measure::call_counts) || run.measured.has(Measure::call_estimates)) continue;
    meta.warnings.push_back({Warning::Kind::calls_uncounted,
                             {run.measured.has(Measure::lookup_counts)},
                             {std::string(name_of(run.detail))}});
  }
  return std::make_shared<SyscallRows>(std::move(calls), timed);
}

}  // namespace ktrace::analyze
