// Works out each recording's graph at most once, and only if something asks for it.
#pragma once

#include <map>
#include <memory>
#include <optional>

#include "analyze/graph/longest_path.h"

namespace ktrace::analyze {

class GraphCache {
 public:
  const Graph& of(const std::shared_ptr<store::Recording>& recording) {
    const auto known = graphs_.find(recording.get());
    return (known != graphs_.end() ? known : graphs_.emplace(recording.get(), graph_of(recording)).first)
        ->second;
  }

  const std::optional<LongestPath>& longest_path_of(const std::shared_ptr<store::Recording>& recording) {
    const auto [path, added] = paths_.try_emplace(recording.get());
    const Run& run = recording->run();
    if (added && run.measured.has(Measure::job_tree) && !run.is_live())
      path->second = longest_path_in(of(recording));
    return path->second;
  }

 private:
  std::map<const store::Recording*, Graph> graphs_;
  std::map<const store::Recording*, std::optional<LongestPath>> paths_;
};

}  // namespace ktrace::analyze
