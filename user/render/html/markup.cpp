#include "render/html/markup.h"

#include <fmt/format.h>

#include "base/text.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

std::string with_entities(std::string_view text) {
  std::string safe;
  for (const char c : text) {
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

}  // namespace

std::string escaped(std::string_view text) { return with_entities(printable(text)); }

std::string pasteable(std::string_view command) {
  std::string text;
  for (size_t stop = 0; (stop = command.find_first_of("\n\t")) != std::string_view::npos;) {
    text.append(printable(command.substr(0, stop))).push_back(command[stop]);
    command.remove_prefix(stop + 1);
  }
  return text + printable(command);
}

std::string command_markup(std::string_view command) {
  return fmt::format("<div class=\"command\"><pre tabindex=\"0\">{}</pre></div>\n",
                     with_entities(pasteable(command)));
}

std::string warnings_markup(const Meta& meta) {
  constexpr size_t kMostUnfolded = 3;
  std::string markup;
  for (size_t at = 0; at < meta.warnings.size(); ++at) {
    if (at == kMostUnfolded)
      markup += fmt::format("<details><summary>More warnings ({})</summary>\n", meta.warnings.size() - at);
    markup += fmt::format("<p class=\"warning\"><b>Warning:</b> {}</p>\n",
                          escaped(warning_text(meta.warnings[at])));
  }
  return meta.warnings.size() > kMostUnfolded ? markup + "</details>\n" : markup;
}

// The name comes first, as in the script's tables.
std::string table_markup(const Table& table, size_t most_rows) {
  const Grid grid = grid_of(table, {.top = most_rows, .total = true, .wide = true});
  const auto line = [&](const Grid::Cells& cells, const char* tag) {
    std::string markup = "<tr>";
    for (size_t place = 0; place < cells.size(); ++place) {
      const size_t at = place == 0 ? grid.numbers : place <= grid.numbers ? place - 1 : place;
      markup += fmt::format("<{0}{1}>{2}</{0}>", tag, at < grid.numbers ? "" : " class=\"text\"",
                            escaped(cells.at(at)));
    }
    return markup + "</tr>\n";
  };
  std::string body;
  for (const auto* part : {&grid.rows, &grid.footer}) {
    for (const Grid::Cells& cells : *part) body += line(cells, "td");
  }
  return fmt::format(
      "<div class=\"scroll\"><table data-view=\"{}\"><thead>{}</thead><tbody>\n{}</tbody></table></div>\n",
      table.view, line(grid.header, "th"), body);
}

}  // namespace ktrace::render
