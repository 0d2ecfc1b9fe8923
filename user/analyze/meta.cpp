#include "analyze/meta.h"

#include <algorithm>

namespace ktrace::analyze {

void add_run(Meta& meta, const Run& run, std::span<const Run> files, const std::string& label) {
  const auto warn = [&](const Warning& warning) { meta.warnings.emplace_back(warning).label = label; };
  for (const Run& file : files) {
    meta.wall_s += to_seconds(file.wall);
    meta.recordings.push_back(file);
  }
  if (!meta.failure) meta.failure = run.failure;
  meta.peak_memory_bytes = std::max(meta.peak_memory_bytes, run.peak_memory_bytes);
  if (run.oom_kills) meta.oom_kills = meta.oom_kills.value_or(0) + *run.oom_kills;
  if (run.overhead) meta.overhead_s = meta.overhead_s.value_or(0) + to_seconds(*run.overhead);
  meta.complete &= run.finished && run.lost.empty();
  if (!run.finished) warn({Warning::Kind::unfinished, {run.is_live()}});
  for (const auto& [reason, events] : run.lost) {
    meta.lost += events;
    meta.losses[reason] += events;
    warn({Warning::Kind::events_lost, {events, static_cast<int64_t>(reason)}});
  }
  std::ranges::for_each(run.warnings, warn);
}

bool warn_unless_measured(const store::Recordings& recordings, Measure measure, Meta& meta) {
  bool any = false;
  for (const auto& recording : recordings) {
    if (recording->run().measured.has(measure)) {
      any = true;
    } else {
      meta.warnings.push_back(lack_of(measure, recording->run()));
      if (recordings.size() > 1) meta.warnings.back().label = recording->path();
    }
  }
  return any;
}

Meta meta_of(const store::Recordings& recordings) {
  Meta meta;
  meta.warnings = recordings.warnings;
  meta.complete = !recordings.lacks_files;
  meta.retention = recordings.retention;
  for (const auto& recording : recordings) {
    const Run &run = recording->run(), &first = recordings.front()->run();
    const std::string label = recordings.size() > 1 ? recording->path() : "";
    add_run(meta, run, recording->runs(), label);
    if (run.detail != first.detail || run.source != first.source)
      meta.warnings.push_back({.kind = Warning::Kind::unlike_recordings, .label = label});
  }
  const auto lacks_queue_time = [](const Run& file) { return !file.measured.has(Measure::queue_time); };
  if (std::ranges::any_of(meta.recordings, lacks_queue_time) &&
      !std::ranges::all_of(meta.recordings, lacks_queue_time))
    meta.warnings.push_back({Warning::Kind::queue_time_partial});
  return meta;
}

}  // namespace ktrace::analyze
