// Plays a stream through the pipeline. It reads nothing of this host, so it needs no root.
#pragma once

#include <optional>

#include "attribute/package_rules.h"
#include "record/spool.h"
#include "replay/replay_source.h"

namespace ktrace::replay {

struct PlayOptions {
  Schedule schedule{};
  // Virtual seconds per real second. The spool then refuses facts if the destination is too slow, as it does
  // in a real recording. Without it, the replay goes as fast as it can without loss.
  std::optional<double> speed{};
  std::optional<Nanos> segment_time{};  // Makes it a live recording.
  std::optional<Nanos> commit_every{};  // By default, as in a real recording.
  attribute::PackageRules rules{};
  std::optional<size_t> spool_bytes{};  // By default, as in a real recording.
};

struct PlayResult {
  Run totals;  // With the losses of all segments.
  int64_t events = 0;
  Nanos virtual_time{};
  Nanos copying_cpu{};  // What the replay itself spent on making the events.
  // With a speed: the furthest that the reader fell behind, in real time. A real source's buffer would have
  // had to hold the events of that long.
  std::optional<Nanos> max_lag{};
  std::optional<Error> write_error{};
};

PlayResult play(const Stream& stream, const PlayOptions& options, record::Destination& destination);

}  // namespace ktrace::replay
