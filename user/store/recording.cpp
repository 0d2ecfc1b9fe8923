#include "store/recording.h"

#include <fmt/format.h>

#include <algorithm>
#include <numeric>

namespace ktrace::store {
namespace {

// Adds a later segment's piece of an image. The later piece has the better names.
void join(Image& image, const Image& later) {
  Image whole = later;
  whole.start = image.start;
  whole.forked |= image.forked;
  whole.execed |= image.execed;
  whole.partial |= image.partial;
  whole.cpu_readings.clear();
  whole.counters += image.counters;
  merge_calls(whole.calls, image.calls);
  image = std::move(whole);
}

// The part of a period that a file covers, on the clock of the file's images.
std::pair<Nanos, Nanos> bounds_in(const Run& run, const Period& period) {
  return {period.since > run.start ? period.since - run.start + run.offset : Nanos::min(),
          period.until < run.start + run.wall ? period.until - run.start + run.offset : Nanos::max()};
}

}  // namespace

Recording::Recording(std::vector<SegmentHandle> segments, const Selection& selection, Extent extent)
    : segments_(std::move(segments)), period_(selection.period) {
  join_runs();
  check_for_missing_segments(extent);
  distinct_jobs_.emplace_back();
  if (whole_segments_.size() < segments_.size())
    distinct_jobs_.push_back({.id = 1, .name = std::string(kThinnedRow)});
  read_names(selection.tier != Tier::packages);
  if (cut_ && !period_.overlapping) warn_of_period_edges();
}

void Recording::join_runs() {
  const Run& first = segments_.front().run();
  // The other warnings last for as long as the recorder does, so the last segment has them all.
  run_ = segments_.back().run();
  const auto stolen_from = [](const Run& run) {
    return std::ranges::count(run.warnings, Warning::Kind::stolen_time, &Warning::kind) > 0;
  };
  if (!stolen_from(run_) && std::ranges::any_of(segments_, stolen_from, &SegmentHandle::run))
    run_.warnings.push_back({Warning::Kind::stolen_time});
  run_.wall = run_.offset - first.offset + std::min(run_.start + run_.wall, period_.until) - run_.start;
  run_.start = first.start;
  run_.offset = first.offset;
  run_.overhead.reset();
  run_.lost.clear();
  run_.peak_memory_bytes = run_.oom_kills = std::nullopt;
  const auto is_oom = [](const Warning& warning) { return warning.kind == Warning::Kind::oom_kill; };
  std::erase_if(run_.warnings, is_oom);
  for (const auto& segment : segments_) {
    if (segment.run().tier == Tier::processes) whole_segments_.push_back(runs_.size());
    Run& run = runs_.emplace_back(segment.run());
    run.wall = std::min(run.start + run.wall, period_.until) - std::max(run.start, period_.since);
    cut_ |= run.wall < segment.run().wall;
    run_.finished &= run.finished;
    has_all_segments_ &= run.finished || &segment == &segments_.back();
    if (run.peak_memory_bytes > run_.peak_memory_bytes) {
      run_.peak_memory_bytes = run.peak_memory_bytes;
      run_.peak_memory_time = run.peak_memory_time - first.offset;
    }
    if (run.oom_kills) run_.oom_kills = run_.oom_kills.value_or(0) + *run.oom_kills;
    std::ranges::copy_if(run.warnings, std::back_inserter(run_.warnings), is_oom);
    if (run.overhead) run_.overhead = run_.overhead.value_or(Nanos()) + *run.overhead;
    for (const auto& [reason, events] : run.lost) run_.lost[reason] += events;
  }
}

// Segments that are missing from the start are no fault by themselves: a recorder deletes the oldest. If it
// had not shipped them, it counted them as lost in a later one.
void Recording::check_for_missing_segments(Extent extent) {
  const Run &first = segments_.front().run(), &last = segments_.back().run();
  const int64_t missing = last.segment - first.segment + 1 - std::ssize(segments_);
  if (missing > 0) {
    run_.finished = has_all_segments_ = false;
    run_.warnings.push_back({Warning::Kind::segments_missing, {missing}});
  }
  if (extent == Extent::series && last.rotated && last.start + last.wall < period_.until) {
    run_.finished = has_all_segments_ = false;
    run_.warnings.push_back(
        {Warning::Kind::last_segments_missing, {(last.start + last.wall).count(), last.segment}});
  }
  // The period begins after whatever was deleted.
  if (missing <= 0 && period_.since >= first.start)
    std::erase_if(run_.lost, [](const auto& loss) { return is_of_earlier_segment(loss.first); });
}

void Recording::read_names(bool with_jobs) {
  std::unordered_map<std::string, uint32_t> places;
  std::string key;
  // The latest segment comes first, so that the sort leaves its version of each job in front.
  for (auto segment = segments_.rbegin(); segment != segments_.rend(); ++segment) {
    (*segment)->for_each_package([&](Package package) {
      package.start -= run_.offset;
      packages_.try_emplace(package.id, package);
    });
    if (!with_jobs) continue;
    (*segment)->check_names();
    (*segment)->for_each_job([&](const Job& job) {
      key.assign(job.name).append(1, '\0').append(job.dir).append(1, '\0').append(job.named_by_key());
      key += static_cast<char>(job.kind);
      const auto [place, added] = places.try_emplace(key, static_cast<uint32_t>(distinct_jobs_.size()));
      if (added) distinct_jobs_.emplace_back(job).id = place->second;
      distinct_jobs_[place->second].slots = std::max(distinct_jobs_[place->second].slots, job.slots);
      job_links_.push_back({job.id, job.parent, place->second});
    });
  }
  std::ranges::stable_sort(job_links_, {}, &JobLink::id);
  const auto is_same = [](const JobLink& one, const JobLink& other) { return one.id == other.id; };
  job_links_.erase(std::unique(job_links_.begin(), job_links_.end(), is_same), job_links_.end());
}

const JobLink* Recording::job_link(Id id) const {
  // In a whole recording of make or ninja, no id is missing.
  const auto place = static_cast<size_t>(id) - 1;
  if (place < job_links_.size() && job_links_[place].id == id) return &job_links_[place];
  const auto found = std::ranges::lower_bound(job_links_, id, {}, &JobLink::id);
  return found != job_links_.end() && found->id == id ? &*found : nullptr;
}

const Job& Recording::job(Id id) const {
  if (id == kThinnedJob && whole_segments_.size() < segments_.size()) return distinct_jobs_[1];
  const JobLink* link = job_link(id);
  return distinct_jobs_[link != nullptr ? link->place : 0];
}

const Package& Recording::package(Id id) const {
  static const Package none{0, std::string(kNoRow), ""};
  const auto found = packages_.find(id);
  return found != packages_.end() ? found->second : none;
}

std::string Recording::package_run(Id id) const {
  return packages_.contains(id) ? fmt::format("{}-{}", run_.id, id) : "";
}

void Recording::warn_of_period_edges() {
  Nanos divided{};
  for (size_t place = 0; place < segments_.size(); ++place) {
    if (runs_[place].wall == segments_[place].run().wall) continue;
    const Run& run = segments_[place].run();
    const std::pair bounds = bounds_in(run, period_);
    segments_[place]->for_each_image(ImageParts::sums, [&](const Image& piece) {
      const Nanos end = piece.end.value_or(run.offset + run.wall);
      const auto crosses = [&](Nanos time) { return piece.start < time && time < end; };
      if (crosses(bounds.first) || crosses(bounds.second)) divided += piece.counters.time(Counter::run_ns);
      return true;
    });
  }
  if (divided > Nanos()) run_.warnings.push_back({Warning::Kind::period_divides, {divided.count()}});
}

bool Recording::follows_gap(size_t place) const {
  return place > 0 && place < runs_.size() && runs_[place].segment != runs_[place - 1].segment + 1;
}

bool Recording::fit_to_period(Image& piece, size_t place) {
  const Run& run = segments_[place].run();
  const Nanos file_end = run.offset + run.wall, end = std::max(piece.end.value_or(file_end), piece.start);
  const auto [from, to] = bounds_in(run, period_);
  if (piece.start >= to || (piece.start < from && end <= from)) return false;
  if (!period_.overlapping && (piece.start < from || end > to)) {
    if (auto all_parts = segments_[place]->image(piece.id)) piece = std::move(*all_parts);
    keep_work_between(piece, end, from, to);
  }
  piece.partial |= (piece.continued && follows_gap(place)) || (!piece.end && follows_gap(place + 1));
  if (!piece.end && place + 1 < segments_.size()) piece.end = file_end;
  piece.start -= run_.offset;
  if (piece.end) *piece.end -= run_.offset;
  return true;
}

void Recording::for_each_image(ImageParts parts, const std::function<void(const Image&)>& visit) {
  std::unordered_map<Id, Image> continuations;
  for (const size_t place : whole_segments_) {
    segments_[place]->for_each_image(parts, [&](Image& piece) {
      if (piece.continued && fit_to_period(piece, place)) {
        const auto [known, added] = continuations.try_emplace(piece.id, piece);
        if (!added) join(known->second, piece);
      }
      return piece.continued;
    });
  }
  for (size_t place = 0; place < segments_.size(); ++place) {
    const bool follows_sums = place > 0 && runs_[place - 1].tier != Tier::processes;
    segments_[place]->for_each_image(parts, [&](Image& piece) {
      if (!fit_to_period(piece, place)) return true;
      const auto rest = continuations.extract(piece.id);
      if (piece.sum || !piece.continued) {
        if (rest) join(piece, rest.mapped());
        piece.partial |= piece.sum && piece.continued && place == 0;
        visit(piece);
      } else if (rest) {
        rest.mapped().partial |= !follows_sums;  // The image began in a file that is not being read.
        visit(rest.mapped());
      }
      return true;
    });
  }
}

void Recording::for_each_blame(const std::function<void(const Blame&)>& visit) {
  for (SegmentHandle& segment : segments_) segment->for_each_blame(visit);
}

void Recording::for_each_file(const std::function<void(File&&)>& visit) {
  for (SegmentHandle& segment : segments_) segment->for_each_file(visit);
}

void Recording::for_each_file_use(const std::function<void(const StoredFileUse&)>& visit,
                                  FileUseParts parts) {
  Id earlier_files = 0;
  for (SegmentHandle& segment : segments_) {
    segment->for_each_file_use(parts, [&](StoredFileUse& use) {
      for (auto* files : {&use.read, &use.executed, &use.written, &use.changed}) {
        for (Id& file : *files) file += earlier_files - 1;
      }
      for (auto& faults : use.faults) faults.mapping += earlier_files - 1;
      visit(use);
    });
    earlier_files += segment->last_id(FactKind::file);
  }
}

void Recording::for_each_dependencies(const std::function<void(const Dependencies&)>& visit) {
  for (SegmentHandle& segment : segments_) segment->for_each_dependencies(visit);
}

void Recording::for_each_memory_curve(const std::function<void(const MemoryCurve&)>& visit) {
  for (SegmentHandle& segment : segments_) {
    segment->for_each_memory_curve([&](MemoryCurve& curve) {
      for (auto& point : curve.points)
        point.time -= std::chrono::floor<std::chrono::milliseconds>(run_.offset);
      visit(curve);
    });
  }
}

// Ids rise through a series, and each segment repeats what is still alive. So a fact is in a stretch of
// segments, whose last is found in steps that double and then halve.
template <typename Thing>
std::optional<Thing> Recording::latest(FactKind kind, Id id, std::optional<Thing> (Reader::*read)(Id)) {
  const size_t count = whole_segments_.size();
  const auto segment = [&](size_t at) { return segments_[whole_segments_[at]].operator->(); };
  if (const auto known = last_holders_.find({kind, id}); known != last_holders_.end())
    return std::invoke(read, segment(known->second), id);
  std::vector<Id>& last_ids = last_ids_[kind];
  while (last_ids.size() < count && (last_ids.empty() || last_ids.back() < id))
    last_ids.push_back(
        std::max(segment(last_ids.size())->last_id(kind), last_ids.empty() ? 0 : last_ids.back()));
  const auto first = static_cast<size_t>(std::ranges::lower_bound(last_ids, id) - last_ids.begin());
  std::optional<Thing> found = first < count ? std::invoke(read, segment(first), id) : std::nullopt;
  size_t holder = first, beyond = count;
  while (found && holder + 1 < beyond) {
    const size_t at = std::min(2 * holder - first + 1, std::midpoint(holder, beyond));
    auto version = std::invoke(read, segment(at), id);
    (version ? holder : beyond) = at;
    if (version) found = std::move(version);
  }
  if (holder > first) last_holders_[{kind, id}] = holder;
  return found;
}

Image Recording::image(Id id) { return latest(FactKind::image, id, &Reader::image).value_or(Image{}); }

Compile Recording::compile(Id id) {
  return latest(FactKind::compile, id, &Reader::compile).value_or(Compile{id, 0, "(unknown)", "", "", ""});
}

std::optional<Program> Recording::program(Id id) { return latest(FactKind::program, id, &Reader::program); }

}  // namespace ktrace::store
