#include "attribute/files/declared_graph.h"

#include <algorithm>

#include "base/hash.h"

namespace ktrace::attribute {

// NOLINTNEXTLINE(misc-no-recursion): its depth is bounded.
std::vector<Id> DeclaredGraph::jobs_below(std::string_view target, const Prerequisites& prerequisites,
                                          int depth) {
  constexpr int kDeepest = 1000;
  std::vector<Id> below;
  for (const std::string& name : prerequisites(target)) {
    const uint64_t hash = hash_bytes(name);
    if (!nodes_.contains(hash) && depth < kDeepest && !prerequisites(name).empty()) {
      nodes_[hash] = 0;  // This also ends a cycle.
      std::vector<Id> group = jobs_below(name, prerequisites, depth + 1);
      if (!group.empty()) nodes_[hash] = group.size() == 1 ? group[0] : --last_group_;
      if (group.size() > 1) sink_(Dependencies{builder_, last_group_, std::move(group)});
    }
    if (const auto node = nodes_.find(hash); node != nodes_.end() && node->second != 0)
      below.push_back(node->second);
  }
  std::ranges::sort(below);
  below.erase(std::unique(below.begin(), below.end()), below.end());
  return below;
}

void DeclaredGraph::recipe_started(std::string_view target, Id job, const Prerequisites& prerequisites) {
  sink_(Dependencies{builder_, job, jobs_below(target, prerequisites, 0)});
  nodes_[hash_bytes(target)] = job;
}

void DeclaredGraph::also_made(std::string_view target, Id job) {
  nodes_.try_emplace(hash_bytes(target), job);
}

}  // namespace ktrace::attribute
