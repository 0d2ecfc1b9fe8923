// The top of the page of a diff: the verdict, the gates and the totals.
#include <fmt/format.h>

#include "render/html/markup.h"

namespace ktrace::render {

std::string diff_markup(const Table& diff) {
  const Headline& headline = diff.headline.value();
  std::string annexes;
  for (auto annex = diff.annexes.rbegin(); annex != diff.annexes.rend(); ++annex) {
    if (annex->size == 0) continue;
    const bool gates = annex->view == "gates";
    annexes += fmt::format("<details{}><summary>{}</summary>{}</details>\n", gates ? " open" : "",
                           gates ? "Gates" : "Totals, before and after", table_markup(*annex, annex->size));
  }
  return fmt::format(
      "<h1>{}</h1>\n<p class=\"share\"><strong>{}</strong></p>\n<p id=\"reason\">{}</p>\n{}{}"
      "<noscript>{}</noscript>\n",
      escaped(headline.title), escaped(headline.verdict), escaped(headline.reason),
      warnings_markup(diff.meta), annexes, diff.size > 0 ? table_markup(diff, kRowsWithoutScript) : "");
}

}  // namespace ktrace::render
