#include "analyze/views.h"

namespace ktrace {
namespace {

constexpr auto kViews = std::to_array<View>({
    {"recipe", by_recipe},
    {"package", by_package},
    {"compile", by_compile},
    {"tool", by_tool},
    {"process", by_process},
    {"syscall", by_syscall},
    {"dir", by_dir},
    {"path", by_path},
    {"chain", by_chain},
    {"idle", by_idle},
});

}  // namespace

std::span<const View> views() { return kViews; }
std::span<const View> views_of_cost() { return views().first(kViews.size() - 2); }

Table report(const Recordings& recordings, const Query& query) {
  const auto* view = std::ranges::find(kViews, query.view, &View::name);
  if (view == kViews.end()) throw Error("there is no view named " + query.view, "see ktrace report --help");
  Table table = view->tabulate(recordings, query);
  const auto warn = [&](const std::string& text) { table.meta.warnings.push_back(text); };
  if (recordings.empty()) warn("nothing was recorded in that period");
  const bool none = table.size == 0 && view < std::to_address(views_of_cost().end());
  if (none && !query.recipe.empty()) warn("no row lies under a recipe that matches " + query.recipe);
  if (none && !query.package.empty()) warn("no row lies in a package that matches " + query.package);
  if (!query.sort.empty()) {
    Column& column = table.columns[table.column(query.sort)];
    column.brief = true;
    column.yields_to = column.usual = {};
  }
  return table;
}

}  // namespace ktrace
