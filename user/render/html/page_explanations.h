// What `ktrace why` says of each recipe of the page. The script unpacks this only when a recipe is chosen.
#pragma once

#include <span>

#include "model/timeline.h"

namespace ktrace::render {

// One span of the page.
struct PageSpan {
  const Timeline* timeline;
  const Span* span;
};

struct PageRecipe {
  std::vector<PageSpan> spans;
  bool failed = false;
};

// Gives the page's number for the recipe of a span, or -1 if the page does not have it.
using RecipeOfSpan = std::function<int64_t(const Timeline&, size_t span)>;

// Each recipe has a line: its number, a tab, and an `Explanation` of page/types.d.ts. If they would pass
// `most_bytes`, those that failed come first, then those on the critical path, then the costliest.
std::string packed_explanations(std::span<const PageRecipe> recipes, const RecipeOfSpan& recipe_of,
                                size_t most_bytes);

}  // namespace ktrace::render
