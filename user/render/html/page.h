// The HTML report: one file, which fetches nothing. The answer at its top is plain markup, so that it reads
// without script. The rest is drawn by the modules in page/, from data that is packed into the file.
#pragma once

#include "model/timeline.h"
#include "render/overview.h"

namespace ktrace::render {

// A page holds so many rows of a table; of package runs, the latest.
inline constexpr size_t kMostPageRows = 5000, kMostPageRuns = 50'000;

struct Page {
  Meta meta;
  // These two are empty for a diff, and for a folder that has no processes left, or too many.
  std::optional<Overview> overview{};
  std::vector<Timeline> timelines{};
  int64_t processes_left_out = 0;
  std::vector<Table> tables{};  // All that the script does not add up from the processes.
  std::string view{}, sort{};   // The page opens with these.
  std::optional<size_t> top{};
  bool filtered = false;

  // Null if the page has no such table.
  [[nodiscard]] const Table* table(std::string_view name) const;
};

// Whether the page can open with that table sorted by that key.
bool page_sorts_by(const Page& page, std::string_view view, std::string_view key);

void write_page(std::ostream& out, const Page& page);

}  // namespace ktrace::render
