// Keeps in memory the facts that `ktrace compare` needs, each in its last version.
#pragma once

#include "model/observation.h"
#include "record/destination.h"

namespace ktrace::record {

class MemoryDestination : public Destination {
 public:
  // Fills the observation's maps, which no other thread may use until the pipeline has stopped.
  explicit MemoryDestination(Observation& observation) : observation_(observation) {}

  void write(std::span<const Fact> facts, const Run& run) override;

 private:
  Observation& observation_;
};

}  // namespace ktrace::record
