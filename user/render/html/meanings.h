// What the page's columns mean, in a few plain words each.
#pragma once

#include <string_view>

#include "render/json_values.h"

namespace ktrace::render {

// Empty for a column whose heading says it all.
std::string_view meaning_of(std::string_view key);

// All of them, by key. A key that means something else in one view is there also as VIEW.KEY.
Json meanings_json();

}  // namespace ktrace::render
