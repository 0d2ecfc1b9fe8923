// The HTML report: one file, which fetches nothing. Its answer is plain markup, so that it reads without
// script. The rest is drawn by the modules in page/, from data that is packed into the file.
#pragma once

#include "model/timeline.h"
#include "render/answer.h"

namespace ktrace::render {

struct Page {
  Answer answer;
  std::vector<Timeline> timelines;
  std::vector<Table> tables;  // The views that are no sums of processes.
  std::string view, sort;     // It opens with these.
  std::optional<size_t> top;
  bool filtered = false;
};

void write_page(std::ostream& out, const Page& page);

// Its two parts.
std::string answer_markup(const Page& page);
std::string page_data(const Page& page);

std::string escaped(std::string_view text);

}  // namespace ktrace::render
