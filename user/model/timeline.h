// One recording laid out in time: when each recipe ran, which of them the build waited for, and how busy
// the cores were. Times count from the recording's start.
#pragma once

#include "model/metrics.h"
#include "model/recipe_explanation.h"

namespace ktrace::inline model {

inline constexpr size_t kNoSpan = SIZE_MAX;

// One run of one recipe, from its first process's start to its last one's end.
struct Span {
  const Job* job = nullptr;
  const Package* package = nullptr;
  size_t parent = kNoSpan;  // The builder that started it, or the recipe that started this builder.
  Nanos start{}, end{};
  Totals totals{};
  std::vector<Id> programs{};  // The programs that began the recipe's first lines.
  bool holds_others = false;   // The span mostly waits for others, and takes no job slot.
  bool wanted = true;          // The span passes the query's filter.
  bool critical = false;       // It is on the longest path through the graph.
  Id first_job = 0;            // As its first process numbers its job.
};

// Why a span of the critical path began when it did. The last two are known from timing alone.
enum class After : uint8_t {
  parent,  // The span is the first thing that its parent started.
  input,   // The span depends on the previous one, or its command names that one's target.
  order,   // A script ran the previous span, and then this one.
  slot,    // As many recipes were running as ever did, until the previous span ended.
  timing,  // The previous span was the last to end.
};
inline constexpr auto kAfterNames =
    std::to_array<std::string_view>({"parent", "input", "order", "slot", "timing"});

constexpr std::string_view name_of(After after) { return kAfterNames.at(static_cast<size_t>(after)); }
constexpr bool is_inferred(After after) { return after >= After::slot; }

// A time during which a build was waiting for one span. A builder has many, between those of its recipes.
struct PathInterval {
  size_t span = kNoSpan;
  Nanos start{}, end{};
  After after = After::parent;
};

// One span could not start before another had ended.
struct SpanEdge {
  size_t from = kNoSpan, to = kNoSpan;

  auto operator<=>(const SpanEdge&) const = default;
};

// Averages over equal steps. A process's times are known only as sums, and are spread evenly over its life.
struct Load {
  Nanos step{};
  std::vector<double> busy_cores, kernel_cores, recipes;
  bool cpu_known = false, kernel_known = false;
  std::vector<double> queued_threads{};  // Ready to run, but waiting for a CPU. Empty if not measured.
  std::vector<double> memory_bytes{};    // The most in each step, and no average. Empty if not measured.
};

struct IdleStretch {
  Nanos start{}, end{};
  double busy_cores = 0;
  size_t span = kNoSpan;  // What the build was mostly waiting for.
};

struct MemoryHolder {
  std::string recipe;
  int64_t bytes = 0;
};

struct Timeline {
  Run run;
  std::vector<Span> spans;  // In order of starting.
  // In order of starting. A live recording has a path for each build, and they may overlap.
  std::vector<PathInterval> critical_path;
  Load load;
  std::vector<IdleStretch> idle;
  Context context;
  std::optional<double> longest_path_s;  // Through the graph.
  std::vector<MemoryHolder> at_peak;     // The largest first.
  std::vector<SpanEdge> edges;           // Those that were declared or seen, and none that is guessed.
  std::vector<size_t> span_of_node;      // The first span of each node of the graph, if there is one.

  // These read the recording, and keep it open. The wanted images come in order of starting, and each has
  // its end only if that was seen.
  std::function<void(const std::function<void(const Image&, size_t span)>&)> for_each_image;
  std::function<std::vector<std::string>(Id program)> command;
  std::function<Compile(Id)> compile;
  std::function<std::string(const Image&)> source_dir;  // See analyze/source_dirs.h.
  std::function<std::string(const Package&)> package_run;
  // Empty unless analyze::add_explanations has set it.
  std::function<RecipeExplanation(const Span&)> explain;

  [[nodiscard]] Nanos end_of(const Image& image) const {
    return std::max(std::min(image.end.value_or(run.wall), run.wall), image.start);
  }
};

}  // namespace ktrace::inline model
