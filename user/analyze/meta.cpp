#include "analyze/meta.h"

#include <fmt/format.h>

#include "base/units.h"

namespace ktrace::analyze {

void add_run(Meta& meta, const Run& run, std::span<const Run> files, const std::string& label) {
  const auto warn = [&](const std::string& text) { meta.warnings.push_back(label + text); };
  for (const Run& file : files) {
    meta.wall_s += to_seconds(file.wall);
    meta.recordings.push_back(file);
  }
  if (!meta.failure) meta.failure = run.failure;
  if (run.overhead) meta.overhead_s = meta.overhead_s.value_or(0) + to_seconds(*run.overhead);
  meta.complete &= run.finished && run.lost.empty();
  if (!run.finished)
    warn(run.is_live()
             ? "a segment is still being written, was cut short or is missing"
             : "the recording was cut short, or is still being written: running processes have no counts");
  for (const auto& [reason, events] : run.lost) {
    meta.lost += events;
    meta.losses[reason] += events;
    warn(fmt::format("{} lost, so {} are too low: {}", counted(events, "event was", "events were"),
                     spoilt_by(reason) == Spoils::paths ? "the counts by dir and path" : "counts",
                     reason_of(reason)));
  }
  std::ranges::for_each(run.warnings, warn);
}

Meta meta_of(const store::Recordings& recordings) {
  Meta meta;
  for (const auto& recording : recordings) {
    const Run &run = recording->run(), &first = recordings.front()->run();
    const std::string label = recordings.size() > 1 ? recording->path() + ": " : "";
    add_run(meta, run, recording->runs(), label);
    if (run.detail != first.detail || run.source != first.source) {
      meta.warnings.push_back(
          label +
          "its source or detail differs from the first recording's, so some sums cover only some recordings");
    }
  }
  const auto lacks_queue_time = [](const Run& file) { return file.format == 1; };
  if (std::ranges::any_of(meta.recordings, lacks_queue_time) &&
      !std::ranges::all_of(meta.recordings, lacks_queue_time))
    meta.warnings.emplace_back("queue_s leaves out the recordings of format 1, which do not hold it");
  return meta;
}

}  // namespace ktrace::analyze
