#include "analyze/timeline/critical_path.h"

#include <algorithm>
#include <map>
#include <unordered_set>

#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

// A longer pause before a start is not just the builder's time to react.
constexpr auto kReaction = 20ms;

using Indexes = std::vector<size_t>;

// Walks one build: a wrapped command, or one package or one top builder of a live recording.
class BackwardWalk {
 public:
  BackwardWalk(const Timeline& timeline, const Indexes& members, const std::vector<KnownWait>& waits)
      : timeline_(timeline), spans_(timeline.spans), members_(members), waits_(waits) {
    for (const size_t index : members) {
      children_[spans_[index].parent].push_back(index);
      if (spans_[index].holds_others) continue;
      leaves_.push_back(index);
      starts_.push_back(spans_[index].start);
    }
    const auto sort_by_end = [&](Indexes& list) { std::ranges::stable_sort(list, {}, end_of()); };
    for (auto& [parent, list] : children_) sort_by_end(list);
    sort_by_end(leaves_);
    std::sort(starts_.begin(), starts_.end());
    count_slots(members);
  }

  // The last interval comes first.
  void add_intervals(std::vector<PathInterval>& intervals) {
    std::vector<PathInterval> own;
    Nanos now = spans_[children_[kNoSpan].back()].end;
    const auto charge = [&](size_t span, Nanos since) {
      if (span != kNoSpan && since < now) own.push_back({span, since, now});
      now = std::min(now, since);
    };
    for (size_t current = kNoSpan, waiter = kNoSpan;;) {
      const size_t next = awaited(current, waiter, now);
      if (next != kNoSpan) {
        taken_.insert(next);
        if (waiter != kNoSpan) afters_[waiter] = reason(waiter, next);
        // A recipe that went on long after its sub-make may not have been waiting for it.
        const bool outlived =
            current != kNoSpan && !spans_[current].job->is_builder() && now - spans_[next].end > kReaction;
        if (outlived || doubtful_.contains(spans_[next].parent)) doubtful_.insert(next);
        charge(current, spans_[next].end);
        current = next;
        waiter = kNoSpan;
      } else if (current != kNoSpan) {
        charge(current, spans_[current].start);
        taken_.insert(current);
        waiter = current;
        current = spans_[current].parent;
      } else {
        break;
      }
    }
    for (PathInterval& interval : own) {
      interval.after = afters_[interval.span];
      if (doubtful_.contains(interval.span) && !is_inferred(interval.after)) interval.after = After::timing;
    }
    intervals.insert(intervals.end(), own.begin(), own.end());
  }

 private:
  [[nodiscard]] std::function<Nanos(size_t)> end_of() const {
    return [this](size_t index) { return spans_[index].end; };
  }

  [[nodiscard]] size_t running_at(Nanos time) const {
    const auto started = std::ranges::upper_bound(starts_, time) - starts_.begin();
    return static_cast<size_t>(started -
                               (std::ranges::upper_bound(leaves_, time, {}, end_of()) - leaves_.begin()));
  }

  // The most recipes that ran at once, for more than a few moments, if that can have been a limit.
  void count_slots(const Indexes& members) {
    std::vector<std::pair<Nanos, int>> changes;
    for (const size_t index : leaves_) {
      changes.emplace_back(spans_[index].start, 1);
      changes.emplace_back(spans_[index].end, -1);
    }
    std::sort(changes.begin(), changes.end());
    std::map<int, Nanos, std::greater<>> times;
    int running = 0;
    for (size_t index = 1; index < changes.size(); ++index) {
      running += changes[index - 1].second;
      times[running] += changes[index].first - changes[index - 1].first;
    }
    for (Nanos held{}; const auto& [level, time] : times) {
      slots_ = static_cast<size_t>(std::max(level, 0));
      held += time;
      if (held * 10 >= changes.back().first - changes.front().first) break;
    }
    size_t allowed = 0;
    for (const size_t index : members) {
      const Span& span = spans_[index];
      if (!span.job->is_builder() || span.programs.empty()) continue;
      const size_t slots = span.job->slots;
      allowed = std::max(allowed, slots > 0 ? slots : jobs_asked_for(timeline_.command(span.programs[0])));
    }
    if (slots_ < (allowed > 0 ? allowed : static_cast<size_t>(timeline_.run.cores))) slots_ = 0;
  }

  [[nodiscard]] bool freed_a_slot(size_t span) const {
    return slots_ > 1 && running_at(std::max(spans_[span].end - kExitLag, spans_[span].start)) >= slots_;
  }

  // The span of `list` that ended nearest to `now` and is not yet on the path. `list` is in order of ending.
  [[nodiscard]] size_t last_ended(const Indexes& list, Nanos now) const {
    size_t best = kNoSpan;
    for (auto at = std::ranges::upper_bound(list, now + kExitLag, {}, end_of()); at != list.begin();) {
      const Span& span = spans_[*--at];
      if (taken_.contains(*at) || span.start >= now) continue;
      if (best != kNoSpan && now - span.end >= spans_[best].end - now) break;
      best = *at;
      if (span.end <= now) break;
    }
    return best;
  }

  // `waiter` is the span that `builder` started at `now`, if it started one.
  size_t awaited(size_t builder, size_t waiter, Nanos now) {
    if (const size_t known = waiter != kNoSpan ? waits_[waiter].span : kNoSpan;
        std::ranges::binary_search(members_, known) && !taken_.contains(known) && spans_[known].start < now)
      return known;
    const Indexes& siblings = children_[builder];
    const size_t sibling = last_ended(siblings, now);
    const Nanos ready = sibling != kNoSpan   ? spans_[sibling].end
                        : builder != kNoSpan ? spans_[builder].start
                                             : now;
    if (waiter == kNoSpan || now - ready < kReaction) return sibling;
    // Builders share job slots.
    const size_t other = last_ended(leaves_, now);
    if (other != kNoSpan && now - spans_[other].end < kReaction && freed_a_slot(other)) return other;
    if (spans_[waiter].job->kind != JobKind::crate) return sibling;
    // cargo starts a crate when those that it uses are half done.
    for (auto at = std::ranges::upper_bound(siblings, now, {}, end_of()); at != siblings.end(); ++at) {
      if (!taken_.contains(*at) && spans_[*at].start < now && command_names(waiter, *at)) return *at;
    }
    return sibling;
  }

  [[nodiscard]] After reason(size_t waiter, size_t awaited) const {
    if (waits_[waiter].span == awaited && !is_inferred(waits_[waiter].after)) return waits_[waiter].after;
    return command_names(waiter, awaited)   ? After::input
           : waits_[waiter].span == awaited ? waits_[waiter].after
           : freed_a_slot(awaited)          ? After::slot
                                            : After::timing;
  }

  [[nodiscard]] bool command_names(size_t user, size_t used) const {
    const Job &job = *spans_[user].job, &target = *spans_[used].job;
    if (&job == &target) return false;
    const std::string path = absolute_path(target.dir, target.name), as_extern = target.name + "=";
    for (const Id program : spans_[user].programs) {
      std::vector<std::string> words = timeline_.command(program);
      if (words.size() == 3 && words[1] == "-c") words = split_shell_line(words[2]);
      for (std::string_view word : words) {
        if (word.ends_with(';')) word.remove_suffix(1);
        if (target.kind == JobKind::crate
                ? word.starts_with(as_extern)
                : word.ends_with(base_name(path)) && absolute_path(job.dir, word) == path)
          return true;
      }
    }
    return false;
  }

  const Timeline& timeline_;
  const std::vector<Span>& spans_;
  const Indexes& members_;  // In rising order.
  const std::vector<KnownWait>& waits_;
  std::unordered_map<size_t, Indexes> children_;
  Indexes leaves_;
  std::vector<Nanos> starts_;  // When each leaf started, in order.
  size_t slots_ = 0;
  std::unordered_set<size_t> taken_, doubtful_;
  std::unordered_map<size_t, After> afters_;
};

}  // namespace

std::vector<PathInterval> critical_path_of(const Timeline& timeline, std::vector<KnownWait> waits) {
  waits.resize(timeline.spans.size());
  using Build = std::pair<const Package*, size_t>;
  std::map<Build, Indexes> builds;
  std::vector<Build> build_of;
  for (const Span& span : timeline.spans) {
    const size_t index = build_of.size();
    const bool live = timeline.run.is_live(), packaged = span.package->id != 0;
    build_of.push_back(span.parent != kNoSpan ? build_of[span.parent]
                       : live                 ? Build{span.package, packaged ? 0 : index}
                                              : Build{});
    if (!live || packaged || span.job->id != 0) builds[build_of.back()].push_back(index);
  }
  std::vector<PathInterval> intervals;
  for (const auto& [build, members] : builds) BackwardWalk(timeline, members, waits).add_intervals(intervals);
  std::ranges::sort(intervals, {},
                    [](const PathInterval& interval) { return std::pair(interval.start, interval.span); });
  return intervals;
}

}  // namespace ktrace::analyze
