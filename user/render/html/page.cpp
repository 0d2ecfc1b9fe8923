#include "render/html/page.h"

#include <map>

#include "base/text.h"
#include "page_files.h"

namespace ktrace::render {

std::string escaped(std::string_view text) {
  std::string safe;
  for (const char c : printable(text)) {
    const bool special = std::string_view("<>&\"'").find(c) != std::string_view::npos;
    safe += !special   ? std::string(1, c)
            : c == '<' ? "&lt;"
            : c == '>' ? "&gt;"
            : c == '&' ? "&amp;"
            : c == '"' ? "&quot;"
                       : "&#39;";
  }
  return safe;
}

// One pass, so that traced text cannot pose as a slot.
void write_page(std::ostream& out, const Page& page) {
  const std::vector<Run>& runs = page.overview.meta().recordings;
  const std::map<std::string_view, std::string> parts = {
      {"title", escaped(runs.empty() ? "" : elide(printable(shell_line(runs[0].command)), 60))},
      {"style", std::string(kPageStyle)},
      {"overview", overview_markup(page)},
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
