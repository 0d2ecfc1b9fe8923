// The wording of `ktrace why`.
#pragma once

#include <ostream>
#include <vector>

#include "model/recipe_explanation.h"
#include "render/render.h"

namespace ktrace::render {

// A few lines for each, and then the warnings.
void write_why(std::ostream& out, const std::vector<RecipeExplanation>& recipes, const Meta& meta,
               const Style& style);

// The same, for the other formats.
Table why_table(const std::vector<RecipeExplanation>& recipes, Meta meta);

}  // namespace ktrace::render
