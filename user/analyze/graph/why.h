// Explains one recipe, for `ktrace why`.
#pragma once

#include <string>
#include <vector>

#include "analyze/graph/graph_cache.h"
#include "model/recipe_explanation.h"
#include "model/table.h"
#include "model/timeline.h"
#include "store/recording.h"

namespace ktrace::analyze {

// Each run of each recipe that `target` names: by its name, by its path from `cwd`, by a glob, or as a file
// that it wrote. Throws, with the nearest names, if there is none. Warns of what was not measured.
std::vector<RecipeExplanation> explain(const store::Recordings& recordings, const std::string& target,
                                       const std::string& cwd, Meta& meta);

// Sets `explain` of each recording's timeline.
void add_explanations(std::vector<Timeline>& timelines, const store::Recordings& recordings,
                      const std::shared_ptr<GraphCache>& graphs);

}  // namespace ktrace::analyze
