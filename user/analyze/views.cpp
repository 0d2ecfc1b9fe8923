#include "analyze/views.h"

namespace ktrace {
namespace {

constexpr auto kViews = std::to_array<View>({
    {"recipe", by_recipe},
    {"compile", by_compile},
    {"tool", by_tool},
    {"process", by_process},
    {"syscall", by_syscall},
    {"dir", by_dir},
    {"path", by_path},
});

}  // namespace

std::span<const View> views() { return kViews; }

Table report(const Recordings& recordings, const Query& query) {
  const auto* view = std::ranges::find(kViews, query.view, &View::name);
  if (view == kViews.end()) throw Error("there is no view named " + query.view, "see ktrace report --help");
  Table table = view->tabulate(recordings, query);
  if (table.size == 0 && !query.recipe.empty()) {
    table.meta.warnings.push_back("no row lies under a recipe that matches " + query.recipe);
  }
  if (!query.sort.empty()) {
    Column& column = table.columns[table.column(query.sort)];
    column.brief = true;
    column.yields_to = {};
  }
  return table;
}

}  // namespace ktrace
