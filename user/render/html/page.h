// The HTML report: one file, which fetches nothing. The overview at its top is plain markup, so that it reads
// without script. The rest is drawn by the modules in page/, from data that is packed into the file.
#pragma once

#include "model/timeline.h"
#include "render/overview.h"

namespace ktrace::render {

struct Page {
  Overview overview;
  std::vector<Timeline> timelines;
  std::vector<Table> tables;  // The views that are no sums of processes.
  std::string view, sort;     // The page opens with these.
  std::optional<size_t> top;
  bool filtered = false;
};

void write_page(std::ostream& out, const Page& page);

// The two parts of the page that come from the recordings.
std::string overview_markup(const Page& page);
std::string page_data(const Page& page);

std::string escaped(std::string_view text);

}  // namespace ktrace::render
