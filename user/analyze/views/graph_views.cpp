// The views `trigger` and `critical`.
#include <algorithm>
#include <map>

#include "analyze/graph/longest_path.h"
#include "analyze/graph/triggers.h"
#include "analyze/meta.h"
#include "analyze/sorting.h"
#include "analyze/views.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

struct TriggerSums {
  int64_t recipes = 0, guessed = 0;
  Nanos cpu{};
  std::string first_recipe{};
};

bool is_wanted(Filter& filter, const Node& node) {
  return filter.recipe_passes(*node.job) && filter.package_passes(node.package);
}

}  // namespace

Table by_trigger(const ViewInput& input) {
  Table table{
      "trigger",
      meta_of(input.recordings),
      {{"name", Unit::text, true},
       {"recipes", Unit::count, true},
       {"cpu_s", Unit::seconds, true},
       {.key = "guessed_recipes", .unit = Unit::count, .brief = true, .heading = "guessed", .usual = "0"},
       {.key = "first_recipe", .brief = true, .heading = "first recipe"}}};
  const bool measured = warn_unless_measured(input.recordings, Measure::files, table.meta);
  std::map<std::string, TriggerSums> sums;
  for (const auto& recording : input.recordings) {
    if (!recording->run().measured.has(Measure::files)) continue;
    const Graph& graph = input.graphs->of(recording);
    const std::vector<Trigger> triggers = triggers_in(graph);
    Filter filter(input.query, *recording);
    for (const NodeId id : graph.by_start) {
      const Node& node = graph.nodes[id];
      if (!node.is_recipe() || !is_wanted(filter, node)) continue;
      TriggerSums& sum = sums[first_cause_name(graph, triggers, id)];
      if (sum.recipes++ == 0) sum.first_recipe = graph.nodes[triggers[id].first].job->name;
      sum.guessed += triggers[id].guessed ? 1 : 0;
      sum.cpu += node.cpu;
    }
  }
  std::vector<std::pair<std::string, TriggerSums>> ranked(sums.begin(), sums.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) {
    return std::pair(each.first.starts_with('/'), each.second.cpu);
  });
  std::vector<Row> rows;
  rows.reserve(ranked.size());
  for (const auto& [name, sum] : ranked)
    rows.push_back({name, sum.recipes, to_seconds(sum.cpu), sum.guessed, sum.first_recipe});
  if (measured) {
    table.legend =
        rows.empty()
            ? "No recipe ran."
            : "Each recipe counts under its first cause: a file that had changed; (missing), a target that "
              "did "
              "not exist; (always), a phony or forced rule; or (unknown), such as a changed command. "
              "ktrace why TARGET follows one recipe back.";
  }
  return table_of(std::move(table), std::move(rows), input.query);
}

Table by_longest_path(const ViewInput& input) {
  Table table{"critical",
              meta_of(input.recordings),
              {{.key = "name", .brief = true, .heading = "recipe"},
               {.key = "dir", .brief = true, .usual = "."},
               {.key = "recorded", .brief = input.recordings.size() > 1},
               {"start_s", Unit::moment, true},
               {"path_s", Unit::seconds, true},
               {"edge", Unit::text, true}}};
  warn_unless_measured(input.recordings, Measure::job_tree, table.meta);
  std::vector<Row> rows;
  std::pair<double, std::string> longest;
  for (const auto& recording : input.recordings) {
    if (recording->run().is_live()) table.meta.warnings.push_back({Warning::Kind::path_of_live});
    const auto& path = input.graphs->longest_path_of(recording);
    if (!path) continue;
    Filter filter(input.query, *recording);
    for (const auto& [id, start, length, edge] : path->steps) {
      const Node& node = input.graphs->of(recording).nodes[id];
      if (!is_wanted(filter, node)) continue;
      rows.push_back({node.job->name, text_or_null(node.job->dir), utc_text(recording->run().start), start,
                      length, text_or_null(edge ? name_of(*edge) : "")});
      if (length >= longest.first) longest = {length, node.job->name};
    }
  }
  if (!rows.empty()) {
    table.legend =
        "With unlimited jobs and cores, these would still run one after another, so no -j can make the "
        "build shorter than their sum. The longest is " +
        printable(longest.second) + " (" + human_seconds(longest.first) +
        "). A builder's row is its own time between them.";
  }
  return table_of(std::move(table), std::move(rows), input.query);
}

}  // namespace ktrace::analyze
