#include "render/html/page_explanations.h"

#include <numeric>
#include <set>

#include "base/text.h"
#include "render/html/packing.h"
#include "render/why.h"

namespace ktrace::render {
namespace {

std::vector<size_t> by_importance(std::span<const PageRecipe> recipes) {
  std::vector<std::tuple<bool, bool, Nanos>> ranks;
  ranks.reserve(recipes.size());
  for (const PageRecipe& recipe : recipes) {
    auto& [failed, critical, cpu] = ranks.emplace_back(recipe.failed, false, Nanos());
    for (const PageSpan& each : recipe.spans) {
      critical |= each.span->critical;
      cpu += each.span->totals.time(Counter::run_ns);
    }
  }
  std::vector<size_t> order(recipes.size());
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, std::greater(), [&](size_t recipe) { return ranks[recipe]; });
  return order;
}

Json run_json(const RecipeExplanation& about, const Timeline& timeline, const RecipeOfSpan& recipe_of) {
  const auto mention = [&](const auto& other) {
    const size_t span =
        other.node < timeline.span_of_node.size() ? timeline.span_of_node[other.node] : kNoSpan;
    return Json::array({recipe_of(timeline, span), printable(other.recipe)});
  };
  Json lines = Json::array(), after = Json::array(), causes = Json::array();
  for (const auto& [label, text] : why_lines(about)) lines.push_back(Json::array({label, printable(text)}));
  if (about.after) after.push_back(mention(*about.after));
  for (size_t at = 1; at < about.causes.size(); ++at) causes.push_back(mention(about.causes[at]));
  return {{"lines", lines}, {"after", after}, {"causes", causes}};
}

// Null for the work that is in no recipe.
Json explanation_json(const PageRecipe& recipe, const RecipeOfSpan& recipe_of) {
  constexpr size_t kMostRuns = 5;
  Json runs = Json::array();
  std::set<std::pair<const Timeline*, size_t>> seen;  // One run is several spans if it pauses.
  for (const auto& [timeline, span] : recipe.spans) {
    if (!span->job->is_named()) return {};
    const RecipeExplanation about = timeline->explain(*span);
    if (seen.emplace(timeline, about.node).second && runs.size() < kMostRuns)
      runs.push_back(run_json(about, *timeline, recipe_of));
  }
  return {{"runs", runs}, {"count", seen.size()}};
}

}  // namespace

std::string packed_explanations(std::span<const PageRecipe> recipes, const RecipeOfSpan& recipe_of,
                                size_t most_bytes) {
  constexpr size_t kBestRatio = 10;  // They hardly pack smaller than this.
  std::string text = "\n";
  for (const size_t recipe : by_importance(recipes)) {
    if (text.size() > most_bytes * kBestRatio) break;
    text += std::to_string(recipe) + '\t' + json_line(explanation_json(recipes[recipe], recipe_of)) + '\n';
  }
  for (;;) {
    std::string pack = packed(text);
    if (pack.size() <= most_bytes) return pack;
    text.resize(text.rfind('\n', text.size() * 19 / 20 * most_bytes / pack.size()) + 1);
  }
}

}  // namespace ktrace::render
