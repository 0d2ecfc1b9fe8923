// Where a pipeline's facts go: a file, a folder of segments, or memory.
#pragma once

#include <span>

#include "model/facts.h"
#include "model/run.h"

namespace ktrace::record {

class Destination {
 public:
  Destination() = default;
  Destination(const Destination&) = delete;
  Destination& operator=(const Destination&) = delete;
  virtual ~Destination() = default;

  // Call before the pipeline starts. Throws if the destination cannot be written.
  virtual void open(const Run& /*run*/) {}

  // These two run on the spool's thread. `write` stores all of the facts, or else none and throws an Error.
  // A run with a new segment number begins a new segment.
  virtual void write(std::span<const Fact> facts, const Run& run) = 0;
  virtual void close() {}

  // True if the segment has reached its size limit. Any thread may call this.
  [[nodiscard]] virtual bool is_full(int64_t /*segment*/) const { return false; }
};

}  // namespace ktrace::record
