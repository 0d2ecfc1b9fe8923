// What is worth fixing in a build. analyze/findings finds it.
#pragma once

#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "model/table.h"
#include "model/trial.h"

namespace ktrace::inline model {

// What some seconds are part of.
enum class Clock : uint8_t { cpu, wall };

constexpr std::string_view name_of(Clock clock) { return clock == Clock::cpu ? "cpu" : "wall"; }

struct Finding {
  std::string_view name;
  std::optional<double> cost_s{}, saving_max_s{};
  Clock clock = Clock::cpu;
  std::optional<double> share{};  // The cost, as a part of the build's time by that clock.
  bool worth_fixing = false;
  // The rule's own words. Only `evidence` is never empty.
  std::string evidence{}, fix{}, summary{};
  std::optional<Trial> trial{};  // Only if its tools are installed.
};

// One of the largest parts of a build, whether or not anything is wrong with it.
struct LargeCost {
  std::string name;
  Clock clock = Clock::cpu;
  double seconds = 0, share = 0;
  std::string explanation;
};

struct Findings {
  Meta meta;
  std::vector<Finding> list{};  // The costliest first.
  std::vector<LargeCost> largest_costs{};
  std::vector<std::string> checked{};
  // The rules that some recording did not measure enough for, and those that can judge only one wrapped
  // build.
  std::vector<std::string> unmeasured{}, need_one_build{};
  // A command that is likely to make the build do the same work again. Empty if none is needed or known.
  std::vector<std::string> prepare{};
};

}  // namespace ktrace::inline model
