// Why one run of a recipe happened, and when, and what it cost. `ktrace why` words it.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "base/clock.h"

namespace ktrace::inline model {

// How it is known that one recipe waited for another. The surest comes first.
enum class EdgeKind : uint8_t {
  declared,  // The makefile or the manifest says so.
  observed,  // It read or executed a file that the other had written.
  order,     // A script ran one and then the other.
  slot,      // It needed only the job slot that the other gave up. This is no dependency.
  guessed,   // It left a job slot unused until the other had ended.
};
inline constexpr auto kEdgeNames =
    std::to_array<std::string_view>({"declared", "observed", "order", "slot", "guessed"});
constexpr std::string_view name_of(EdgeKind kind) { return kEdgeNames.at(static_cast<size_t>(kind)); }

// What made a builder run a recipe.
enum class Reason : uint8_t {
  unknown,
  missing,  // Its target did not exist.
  always,   // It runs in every build.
  changed,  // An input was newer than its target, and this build did not write that input.
  rebuilt,  // This build had written one of its inputs.
  nested,   // It runs whenever its builder does, which another recipe had started.
};
inline constexpr auto kReasonNames =
    std::to_array<std::string_view>({"unknown", "missing", "always", "changed", "rebuilt", "nested"});
constexpr std::string_view name_of(Reason reason) { return kReasonNames.at(static_cast<size_t>(reason)); }

struct RecipeExplanation {
  // One step back towards the first cause.
  struct Link {
    std::string recipe;
    Reason reason = Reason::unknown;
    std::string file;  // For `changed`, and for `rebuilt` if it is known.
    size_t node = 0;
  };
  struct Wait {
    std::string recipe;
    EdgeKind kind = EdgeKind::guessed;
    std::string file;  // For `observed`.
    size_t node = 0;
  };

  std::string name, dir, package;
  size_t node = 0;             // Its place in the graph, which tells it from others of its name.
  std::vector<Link> causes{};  // From this recipe back to the first. Empty if files were not recorded.
  std::string trigger{};       // The first cause, as `--by trigger` names it.
  bool guessed = false;
  bool order_known = false;
  std::optional<Wait> after{};
  std::optional<Nanos> ready{};  // When its last dependency ended, if it then waited for a job slot.
  std::optional<bool> critical{};
  Nanos start{}, wall{};
  // These take in any builders that it ran.
  std::optional<Nanos> cpu{}, queue{}, kernel{};
  std::string busiest_tool{};
  Nanos busiest_cpu{};
  std::optional<int64_t> peak_memory_bytes{};
  std::optional<int64_t> inputs{};
  std::vector<std::string> outputs{};
  std::optional<int> wait_status{};
  std::optional<bool> oom{};

  // The part of its wall time in which it was neither running nor queueing for a CPU.
  [[nodiscard]] std::optional<Nanos> waiting() const {
    return cpu && queue ? std::optional(std::max(wall - *cpu - *queue, Nanos())) : std::nullopt;
  }
};

}  // namespace ktrace::inline model
