// Plays a build's graph again, with other numbers of job slots and cores.
//
// Each piece of work first computes and then sleeps. Whatever is computing shares the cores equally, and
// sleeping takes none. A recipe is one such piece. A builder, or a recipe that runs builders, has one before
// each child that it starts, and one at its end; it does these one at a time. Each piece holds a job slot. Of
// the recipes that are ready, make takes the one that has been ready longest. Otherwise the one that began
// first in the recording goes first.
#pragma once

#include <cstddef>
#include <cstdint>
#include <vector>

#include "analyze/graph/graph.h"

namespace ktrace::analyze {

// Times are seconds.
struct Schedule {
  std::vector<double> start, end;  // For each node.

  [[nodiscard]] double wall() const { return end[kRoot]; }
};

class Simulation {
 public:
  struct Work {
    double compute = 0;  // How long it takes with cores to spare.
    double threads = 1;  // How many it keeps busy meanwhile.
    double sleep = 0;
  };
  struct Successor {
    NodeId node;
    bool early;
  };

  explicit Simulation(const Graph& graph);

  [[nodiscard]] Schedule run(size_t jobs, size_t cores) const;
  // With no limit on either.
  [[nodiscard]] Schedule run_unlimited() const { return run(SIZE_MAX, SIZE_MAX); }
  // Each node's memory follows the curve that it had, stretched to its new length.
  [[nodiscard]] int64_t peak_memory(const Schedule& schedule) const;

 private:
  class Run;

  void add_work(NodeId id, Nanos cpu, Nanos queue);
  // `inline_times` has the CPU and queue time of the $(shell) calls below each node.
  void add_inline_sleep(const std::vector<std::pair<Nanos, Nanos>>& inline_times);

  const Graph& graph_;
  // For each node:
  std::vector<Work> to_start_, to_end_;  // Its parent's work to start it, and its own last piece.
  std::vector<uint32_t> rank_, dependencies_;
  std::vector<std::vector<Successor>> successors_;
};

}  // namespace ktrace::analyze
