// The wording of `ktrace why`.
#pragma once

#include <ostream>
#include <vector>

#include "model/recipe_explanation.h"
#include "render/render.h"

namespace ktrace::render {

// The labelled sentences on one run of a recipe. They are not yet printable.
std::vector<std::pair<std::string_view, std::string>> why_lines(const RecipeExplanation& about);

// Those lines for each, and then the warnings.
void write_why(std::ostream& out, const std::vector<RecipeExplanation>& recipes, const Meta& meta,
               const Style& style);

// The same, for the other formats.
Table why_table(const std::vector<RecipeExplanation>& recipes, Meta meta);

}  // namespace ktrace::render
