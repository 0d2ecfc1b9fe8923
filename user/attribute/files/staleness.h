// Works out why a builder ran a recipe, from what it declared and from the times of the files that it
// checked.
#pragma once

#include <functional>
#include <string>

#include "attribute/builders/builder.h"
#include "attribute/files/recipe_files.h"

namespace ktrace::attribute {

struct RecipeEvidence {
  const RecipeCommand& first_line;
  bool failed;
  const CheckedFiles& checks;  // Its builder's.
  const RecipeFiles& files;
  std::function<std::string(const std::string&)> resolved;  // Gives a path with no links in its folders.
};

// `use` must have its lists of files. This fills in `staleness`, `guessed`, `changed` and `old_output`.
void judge_staleness(const RecipeEvidence& evidence, FileUse& use);

}  // namespace ktrace::attribute
