// A build as a tree of what ran within what, with edges for what waited for what.
//
//   (none)                     the root: all the work that has no name
//   |- gen.c                   a loose command: one under no builder, named after its output
//   `- (make)                  a builder
//      |- a.o                  a recipe: all its lines
//      `- sub  <-- a.o         a recipe that waited for a.o
//         `- (make)            and that ran another builder
//
// nodes.cpp makes the tree, edges.cpp adds the edges that were declared or seen, and waits.cpp finds what let
// each recipe start.
#pragma once

#include <algorithm>
#include <cstdint>
#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "analyze/graph/file_index.h"
#include "model/recipe_explanation.h"
#include "store/recording.h"

namespace ktrace::analyze {

using NodeId = uint32_t;
inline constexpr NodeId kRoot = 0, kNoNode = UINT32_MAX;

// A builder goes on as soon as a child begins to exit, which is a little before that child's end.
inline constexpr std::chrono::milliseconds kExitLag{5};

struct Edge {
  NodeId from = kNoNode;
  EdgeKind kind = EdgeKind::guessed;
  bool early = false;  // It needs only the metadata of a crate, which rustc writes before it ends.
  FileId file = kNoFile;
};

struct Node {
  const Job* job = nullptr;  // Null for a group, which stands for all the nodes that it has edges from.
  Id package = 0;
  NodeId parent = kNoNode;
  // A $(shell) call and all below it. Its builder does nothing else meanwhile, so it counts as the builder's
  // time.
  bool inline_call = false;
  bool declared = false;  // Its builder told its prerequisites.
  bool oom_killed = false;

  Nanos start = Nanos::max(), end = Nanos::min();
  // Of its own processes, and not those of its children.
  Nanos cpu{}, queue{};
  std::optional<Nanos> kernel{};
  std::string busiest_tool{};
  Nanos busiest_cpu{};
  int64_t peak_bytes = 0;
  std::optional<int> wait_status{};

  std::vector<NodeId> children{};  // In order of starting, and without the inline calls.
  Nanos gap_before{};              // For so long before its start, its parent had no child running.
  Nanos gap_at_end{};              // The same, of its own children, before its end.
  std::vector<Edge> edges{};
  double early_share = 1;        // How far along it was when an early edge let another start.
  Edge after{};                  // What let it start. `from` is kNoNode if nothing did.
  bool after_inherited = false;  // That is what let its builder start.

  // See FileUseOf.
  Staleness staleness = Staleness::unknown;
  bool staleness_guessed = false, compared = false;
  Nanos old_output{};
  int64_t inputs = 0;
  std::vector<FileId> changed{}, outputs{};

  // False for a group, and for a job that has no process in the files or the period that is being read.
  [[nodiscard]] bool ran() const { return job != nullptr && start <= end; }
  [[nodiscard]] bool is_recipe() const {
    return ran() && parent != kNoNode && !inline_call && !job->is_builder();
  }
  // Its length, without its waits for a CPU; and the part of that in which it did not run. Both count the
  // time of its children.
  [[nodiscard]] Nanos unqueued() const { return end - start - queue; }
  [[nodiscard]] Nanos sleep() const { return std::max(unqueued() - cpu, Nanos()); }
};

struct MemoryChange {
  Nanos time{};
  int64_t bytes = 0;
  NodeId node = kRoot;
};

struct Graph {
  std::shared_ptr<store::Recording> recording;
  std::vector<Node> nodes{};           // Each comes after its parent.
  std::vector<NodeId> by_start{};      // Those that ran.
  std::vector<NodeId> node_of_link{};  // For each of the recording's job links.
  FileIndex files{};
  std::vector<std::vector<NodeId>> writers{};  // For each path of `files`, in order of starting.
  std::vector<bool>
      written_unseen{};  // For each path: a recipe outside the period that is being read wrote it.
  std::vector<MemoryChange> memory{};
  size_t slots = 0;  // The most jobs that the build's builders could run at once.

  [[nodiscard]] bool has_edges() const { return recording->run().measured.has(Measure::job_tree); }
  [[nodiscard]] NodeId node_of(Id job) const;
  // The last node that wrote the file and began before `time`, or kNoNode.
  [[nodiscard]] NodeId writer_before(FileId file, Nanos time) const;
};

// Without Measure::job_tree, every node is a child of the root, and has no edge.
Graph graph_of(const std::shared_ptr<store::Recording>& recording);

// The steps of graph_of, in order.
void add_nodes(Graph& graph);
void add_edges(Graph& graph);
void add_waits(Graph& graph);

}  // namespace ktrace::analyze
