#include "render/html/page.h"

#include <map>

#include "base/text.h"
#include "page_files.h"
#include "render/html/markup.h"
#include "render/html/page_data.h"

namespace ktrace::render {

const Table* Page::table(std::string_view name) const {
  const auto found = std::ranges::find(tables, name, &Table::view);
  return found != tables.end() ? &*found : nullptr;
}

// A stored table shows the column that it is sorted by, and so does the script for any metric.
bool page_sorts_by(const Page& page, std::string_view view, std::string_view key) {
  const auto is_key = [&](const Metric& metric) { return metric.column.key == key; };
  return page.table(view) != nullptr || std::ranges::any_of(metrics(), is_key) ||
         has_word("name dir package host start pid kind compiler recipe exit_code signal", key);
}

// One pass, so that traced text cannot pose as a slot.
void write_page(std::ostream& out, const Page& page) {
  constexpr size_t kTitleWidth = 60;
  const std::vector<Run>& runs = page.meta.recordings;
  const Table* diff = page.table("diff");
  const std::string subject = runs.empty()        ? ""
                              : runs[0].is_live() ? runs[0].host
                                                  : shell_line(runs[0].command);
  const std::string title = diff != nullptr ? diff->headline.value().title : "ktrace: " + subject;
  const std::map<std::string_view, std::string> parts = {
      {"title", escaped(elide(printable(title), kTitleWidth))},
      {"style", std::string(kPageStyle)},
      {"answer", diff != nullptr ? diff_markup(*diff) : answer_markup(page)},
      {"data", page_data(page)},
      {"script", std::string(kPageScript)}};
  constexpr std::string_view kOpen = "/*slot ", kClose = "*/";
  std::string_view rest = kPageFrame;
  for (size_t open = 0; (open = rest.find(kOpen)) != std::string_view::npos;) {
    const size_t name = open + kOpen.size(), close = rest.find(kClose, name);
    out << rest.substr(0, open) << parts.at(rest.substr(name, close - name));
    rest.remove_prefix(close + kClose.size());
  }
  out << rest;
}

}  // namespace ktrace::render
