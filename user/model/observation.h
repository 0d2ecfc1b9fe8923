// What one source saw of a run that several watched.
#pragma once

#include <map>

#include "model/facts.h"
#include "model/run.h"

namespace ktrace::inline model {

struct Observation {
  struct Birth {
    int pid = 0;
    Nanos stamped{};    // By the source, on the monotonic clock.
    Nanos delivered{};  // When its reader had it.
  };

  std::string name;
  Run run;
  bool started = false;        // If not, the run's warnings say why.
  bool kernel_stamps = false;  // Its events carry the time at which they happened.
  Nanos origin{};              // Of its images' times.
  Nanos observer_cpu{};
  std::vector<Birth> births;
  std::map<Id, Image> images;
  std::map<Id, Compile> compiles;
  std::map<Id, Job> jobs;
  std::map<Id, uint64_t> command_hashes;  // Of the programs whose arguments were read.
};

}  // namespace ktrace::inline model
