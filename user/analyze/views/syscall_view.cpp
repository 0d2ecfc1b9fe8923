// The view whose rows are system calls.
#include <algorithm>
#include <unordered_map>

#include "analyze/views.h"

namespace ktrace::analyze {
namespace {

class SyscallRows : public CostRows {
 public:
  SyscallRows(std::vector<CallCount> calls, bool timed) : calls_(std::move(calls)), timed_(timed) {
    std::ranges::sort(calls_, {}, [](const CallCount& count) { return std::string_view(count.call->name); });
  }

  [[nodiscard]] std::vector<CostColumn> columns() const override {
    return {{{"name", Unit::text, true}, &RowName::name}, figure_column(Figure::syscalls, true),
            figure_column(Figure::errors, true),          figure_column(Figure::kernel_s, true),
            figure_column(Figure::wait_s, true),          figure_column(Figure::child_wait_s, false)};
  }
  [[nodiscard]] std::vector<Figure> usual_order() const override {
    return {Figure::kernel_s, Figure::syscalls};
  }
  [[nodiscard]] size_t size() const override { return calls_.size(); }
  [[nodiscard]] RowLabels labels(size_t row) const override { return {{calls_[row].call->name}}; }

  [[nodiscard]] Value figure(size_t row, Figure figure) const override {
    const CallCount& count = calls_[row];
    if (figure == Figure::syscalls) return count.calls;
    if (figure == Figure::errors) return count.errors;
    if (!timed_) return {};
    if (figure == Figure::kernel_s) return to_seconds(count.cpu);
    const Nanos child_wait = count.call->waits_for_child ? count.wait : Nanos();
    return to_seconds(figure == Figure::wait_s ? count.wait - child_wait : child_wait);
  }

 private:
  std::vector<CallCount> calls_;
  bool timed_;
};

}  // namespace

std::shared_ptr<CostRows> by_syscall(const ViewInput& input, Meta& meta) {
  std::unordered_map<const Syscall*, size_t> places;
  std::vector<CallCount> calls;
  bool timed = false;
  scan_images(input, store::ImageParts::all, [&](const ScannedImage& scanned) {
    if (!scanned.wanted) return;
    timed |= scanned.image.counters[Counter::wait_ns].has_value();
    for (const CallCount& count : scanned.image.calls) {
      const auto [place, added] = places.try_emplace(count.call, calls.size());
      if (added) calls.emplace_back().call = count.call;
      calls[place->second] += count;
    }
  });
  for (const auto& recording : input.recordings) {
    const Run& run = recording->run();
    if (run.measured.has(Measure::call_counts)) continue;
    meta.warnings.push_back({Warning::Kind::calls_uncounted,
                             {run.measured.has(Measure::lookup_counts)},
                             {std::string(name_of(run.detail))}});
  }
  return std::make_shared<SyscallRows>(std::move(calls), timed);
}

}  // namespace ktrace::analyze
