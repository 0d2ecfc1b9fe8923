// Reduces a builder's own graph of targets to the jobs that ran.
//
// A target whose recipe did not run still passes on the order of those below it. If several jobs are below
// it, it becomes a group, so that a thousand recipes that wait for a thousand others need two thousand edges.
#pragma once

#include <cstdint>
#include <functional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "model/facts.h"

namespace ktrace::attribute {

class DeclaredGraph {
 public:
  // Gives the names of a target's prerequisites.
  using Prerequisites = std::function<std::span<const std::string>(std::string_view target)>;

  DeclaredGraph(Id builder, FactSink sink) : builder_(builder), sink_(std::move(sink)) {}

  // Call as the target's recipe starts. All that it waited for has run by then.
  void recipe_started(std::string_view target, Id job, const Prerequisites& prerequisites);
  // A recipe with grouped targets, or a pattern rule with several, also makes the others.
  void also_made(std::string_view target, Id job);

 private:
  std::vector<Id> jobs_below(std::string_view target, const Prerequisites& prerequisites, int depth);

  Id builder_;
  FactSink sink_;
  std::unordered_map<uint64_t, Id> nodes_;  // By the hash of a target: its job, its group, or 0 for neither.
  Id last_group_ = 0;
};

}  // namespace ktrace::attribute
