// Gathers images into spans.
#include "analyze/timeline/timeline.h"

#include <map>

namespace ktrace {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestPause = 100ms;  // Between two lines of one run of a recipe.
constexpr size_t kMostPrograms = 8;

using Places = std::vector<std::pair<Id, size_t>>;  // The span of each image, in order of ids.

size_t place_of(const Places& places, Id image) {
  const auto found = std::ranges::lower_bound(places, image, {}, &Places::value_type::first);
  return found != places.end() && found->first == image ? found->second : kNoSpan;
}

class Gatherer {
 public:
  Gatherer(const Recording& recording, const Query& query, Timeline& timeline)
      : recording_(recording), filter_(query, recording), timeline_(timeline), spans_(timeline.spans) {}

  void add(const Image& image) {
    const auto [known, first] = of_job_.try_emplace({image.job, image.package});
    if (first) known->second = span_for(image);
    Span& span = spans_[known->second];
    span.start = std::min(span.start, image.start);
    span.end = std::max(span.end, timeline_.end_of(image));
    span.totals.add(image, image.start, timeline_.end_of(image));
    if (first && span.programs.size() < kMostPrograms) span.programs.push_back(image.program);
    // An image that began before the files read can come out of turn.
    places_.emplace(std::ranges::upper_bound(places_, image.id, {}, &Places::value_type::first), image.id,
                    known->second);
  }

  Places take_places() { return std::move(places_); }

 private:
  size_t span_for(const Image& image) {
    const Job* job = &recording_.job(image.job);
    const Package* package = &recording_.package(image.package);
    size_t parent = place_of(places_, image.parent);
    if (parent != kNoSpan && spans_[parent].job == job && spans_[parent].package == package) return parent;
    // A program that an exec replaced does not wait for its successor.
    if (parent != kNoSpan && !image.forked && first_pids_[parent] == image.pid)
      parent = spans_[parent].parent;
    if (parent != kNoSpan && is_host(spans_[parent])) parent = kNoSpan;

    const bool has_lines = job->name != kNoRow && job->name != kShellRow && job->named_by != kByProgram;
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
                      .holds_others = job->named_by == kByProgram || job->id == 0,
                      .wanted = filter_.passes(image)});
    first_pids_.push_back(image.pid);
    return spans_.size() - 1;
  }

  // All that a live recorder saw outside any build.
  [[nodiscard]] bool is_host(const Span& span) const {
    return timeline_.run.segment > 0 && span.job->id == 0 && span.package->id == 0;
  }

  const Recording& recording_;
  Filter filter_;
  const Timeline& timeline_;
  std::vector<Span>& spans_;
  std::vector<int> first_pids_;
  Places places_;
  std::map<std::pair<Id, Id>, size_t> of_job_;
  std::map<std::tuple<size_t, const Job*, const Package*>, size_t> last_run_;
};

void add_readers(Timeline& timeline, const std::shared_ptr<Recording>& recording, Places places) {
  for (auto& [image, span] : places) {
    if (!timeline.spans[span].wanted) span = kNoSpan;
  }
  timeline.for_each_image = [recording, places = std::move(places)](const auto& visit) {
    recording->for_each_image(true, [&](const Image& image) {
      if (const size_t span = place_of(places, image.id); span != kNoSpan) visit(image, span);
    });
  };
  timeline.command = [recording](Id program) {
    return recording->command(program).value_or(StoredCommand()).argv;
  };
  timeline.compile = [recording](Id id) { return recording->compile(id); };
  timeline.package_run = [recording](const Package& package) { return recording->package_run(package.id); };
}

Timeline timeline_of(const std::shared_ptr<Recording>& recording, const Query& query) {
  Timeline timeline;
  timeline.run = recording->run();
  Gatherer gatherer(*recording, query, timeline);
  Spreader busy(timeline.run.wall), kernel = busy, recipes = busy;
  Totals whole;
  recording->for_each_image(true, [&](const Image& image) {
    gatherer.add(image);
    Totals own;
    own.counters = image.counters;
    whole += own;
    busy.add(image.start, timeline.end_of(image), own.time(Counter::run_ns));
    kernel.add(image.start, timeline.end_of(image), own.kernel_time().value_or(Nanos()));
  });
  for (const Span& span : timeline.spans) {
    if (!span.holds_others) recipes.add(span.start, span.end, span.end - span.start);
  }
  timeline.load = {busy.step(),
                   busy.series(),
                   kernel.series(),
                   recipes.series(),
                   whole.counters[Counter::run_ns].has_value(),
                   whole.kernel_time().has_value()};
  timeline.context = context_of(whole, recording->runs());
  add_readers(timeline, recording, gatherer.take_places());
  timeline.chain = chain_of(timeline);
  if (timeline.load.cpu_known) timeline.idle = idle_stretches_of(timeline);
  return timeline;
}

}  // namespace

std::vector<Timeline> timelines_of(const Recordings& recordings, const Query& query) {
  std::vector<Timeline> timelines;
  for (const auto& recording : recordings) timelines.push_back(timeline_of(recording, query));
  return timelines;
}

}  // namespace ktrace
