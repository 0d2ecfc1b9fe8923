// What is worth fixing in a build. analyze/findings finds it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/table.h"

namespace ktrace::inline model {

struct Finding {
  std::string_view name;
  std::optional<double> cost_s{}, saving_max_s{};
  bool worth_fixing = false;
  // The rule's own words. Only `evidence` is never empty.
  std::string evidence{}, fix{}, summary{};
};

struct Findings {
  Meta meta;
  std::vector<Finding> list;           // The costliest first.
  std::vector<std::string> unchecked;  // The rules that some recording did not measure enough for.
};

}  // namespace ktrace::inline model
