#include "analyze/timeline/timeline.h"

#include <map>

#include "analyze/source_dirs.h"
#include "analyze/timeline/critical_path.h"
#include "analyze/timeline/load.h"
#include "analyze/timeline/rate_series.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestPause = 100ms;  // Between two lines of one run of a recipe.
constexpr size_t kMaxPrograms = 8;

constexpr auto kLongestDisorder = 1s;  // A polling source can see a child start after its parent has ended.

// Gathers images into spans.
class SpanBuilder {
 public:
  SpanBuilder(const store::Recording& recording, const Query& query, Timeline& timeline)
      : recording_(recording), filter_(query, recording), timeline_(timeline), spans_(timeline.spans) {}

  void add(const Image& image) {
    const auto [known, first] = places_.try_emplace({image.job, image.package});
    if (first) known->second = span_for(image);
    Span& span = spans_[known->second];
    span.start = std::min(span.start, image.start);
    span.end = std::max(span.end, timeline_.end_of(image));
    span.totals.add(image, image.start, timeline_.end_of(image));
    if (first && span.programs.size() < kMaxPrograms) span.programs.push_back(image.program);
    live_images_[image.id] = {known->second, timeline_.end_of(image)};
    if (live_images_.size() < 2 * live_after_pruning_ + 1000) return;
    std::erase_if(live_images_,
                  [&](const auto& each) { return each.second.end + kLongestDisorder < image.start; });
    live_after_pruning_ = live_images_.size();
  }

  SpanOfJob take_places() { return std::move(places_); }

 private:
  struct LiveImage {
    size_t span = kNoSpan;
    Nanos end{};
  };

  size_t span_for(const Image& image) {
    const Job* job = &recording_.job(image.job);
    const Package* package = &recording_.package(image.package);
    const auto above = live_images_.find(image.parent);
    size_t parent = above != live_images_.end() ? above->second.span : kNoSpan;
    if (parent != kNoSpan && spans_[parent].job == job && spans_[parent].package == package) return parent;
    // A program that an exec replaced does not wait for its successor.
    if (parent != kNoSpan && !image.forked && first_pids_[parent] == image.pid)
      parent = spans_[parent].parent;
    if (parent != kNoSpan && is_host(spans_[parent])) parent = kNoSpan;

    const bool has_lines = job->is_named() && job->kind != JobKind::shell_call && !job->is_builder();
    if (has_lines) {
      const auto [last, added] = last_run_.try_emplace({parent, job, package}, spans_.size());
      if (!added && image.start < spans_[last->second].end + kLongestPause) return last->second;
      last->second = spans_.size();
    }
    if (parent != kNoSpan) spans_[parent].holds_others = true;
    spans_.push_back({.job = job,
                      .package = package,
                      .parent = parent,
                      .start = image.start,
                      .end = image.start,
                      .holds_others = job->is_builder() || job->id == 0,
                      .wanted = filter_.passes(image),
                      .first_job = image.job});
    first_pids_.push_back(image.pid);
    return spans_.size() - 1;
  }

  // All that a live recorder saw outside any build.
  [[nodiscard]] bool is_host(const Span& span) const {
    return timeline_.run.is_live() && span.job->id == 0 && span.package->id == 0;
  }

  const store::Recording& recording_;
  Filter filter_;
  const Timeline& timeline_;
  std::vector<Span>& spans_;
  std::vector<int> first_pids_;
  SpanOfJob places_;
  std::unordered_map<Id, LiveImage> live_images_;  // The images that may yet have children.
  size_t live_after_pruning_ = 0;
  std::map<std::tuple<size_t, const Job*, const Package*>, size_t> last_run_;
};

void add_readers(Timeline& timeline, const std::shared_ptr<store::Recording>& recording, SpanOfJob places) {
  std::erase_if(places, [&](const auto& place) { return !timeline.spans[place.second].wanted; });
  timeline.for_each_image = [recording, places = std::move(places)](const auto& visit) {
    recording->for_each_image(store::ImageParts::all, [&](const Image& image) {
      if (const auto place = places.find({image.job, image.package}); place != places.end())
        visit(image, place->second);
    });
  };
  timeline.command = [recording](Id program) { return recording->program(program).value_or(Program()).argv; };
  timeline.compile = [recording](Id id) { return recording->compile(id); };
  timeline.source_dir = [recording](const Image& image) { return source_dir_of(*recording, image); };
  timeline.package_run = [recording](const Package& package) { return recording->package_run(package.id); };
}

Timeline timeline_of(const std::shared_ptr<store::Recording>& recording, const Query& query,
                     GraphCache& graphs) {
  Timeline timeline;
  timeline.run = recording->run();
  SpanBuilder builder(*recording, query, timeline);
  RateSeries busy(timeline.run.wall), kernel = busy, queued = busy, recipes = busy;
  Totals all;
  recording->for_each_image(store::ImageParts::all, [&](const Image& image) {
    builder.add(image);
    Totals own;
    own.counters = image.counters;
    all += own;
    busy.add(image.start, timeline.end_of(image), own.time(Counter::run_ns));
    kernel.add(image.start, timeline.end_of(image), kernel_time(own).value_or(Nanos()));
    queued.add(image.start, timeline.end_of(image), own.time(Counter::queue_ns));
  });
  for (const Span& span : timeline.spans) {
    if (!span.holds_others) recipes.add(span.start, span.end, span.end - span.start);
  }
  timeline.load = {busy.step(),
                   busy.values(),
                   kernel.values(),
                   recipes.values(),
                   all.counters[Counter::run_ns].has_value(),
                   kernel_time(all).has_value()};
  if (all.counters[Counter::queue_ns]) timeline.load.queued_threads = queued.values();
  timeline.context = context_of(all, recording->runs());
  SpanOfJob places = builder.take_places();
  std::vector<KnownWait> waits;
  if (timeline.run.measured.has(Measure::job_tree)) {
    waits = link_spans(graphs.of(recording), timeline, places);
    add_memory_series(graphs.of(recording), timeline);
    if (const auto& path = graphs.longest_path_of(recording))
      mark_critical_spans(graphs.of(recording), *path, timeline);
  }
  add_readers(timeline, recording, std::move(places));
  timeline.critical_path = critical_path_of(timeline, std::move(waits));
  if (timeline.load.cpu_known) timeline.idle = idle_stretches_of(timeline);
  return timeline;
}

}  // namespace

std::vector<Timeline> timelines_of(const store::Recordings& recordings, const Query& query,
                                   GraphCache* graphs) {
  std::vector<Timeline> timelines;
  for (const auto& recording : recordings) {
    GraphCache own;
    timelines.push_back(timeline_of(recording, query, graphs != nullptr ? *graphs : own));
  }
  return timelines;
}

}  // namespace ktrace::analyze
