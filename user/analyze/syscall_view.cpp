#include "analyze/views.h"

namespace ktrace {
namespace {

constexpr auto kColumns = std::to_array<Column>({{"name", Unit::text, true},
                                                 {"syscalls", Unit::count, true},
                                                 {"errors", Unit::count, true},
                                                 {"kernel_s", Unit::seconds, true},
                                                 {"wait_s", Unit::seconds, true}});
constexpr auto kUsualOrder = std::to_array<std::string_view>({"kernel_s", "syscalls", "name"});

Row row_of(Value name, const CallCount& count) {
  return {std::move(name), count.calls, count.errors, {}, {}};
}

}  // namespace

Table by_syscall(const Recordings& recordings, const Query& query) {
  std::unordered_map<const Syscall*, CallCount> sums;
  Table table{query.view, meta_of(recordings), {kColumns.begin(), kColumns.end()}, 0, {}, {}};
  for (const auto& recording : recordings) {
    RecipeFilter filter(query, *recording);
    recording->for_each_image(true, [&](const Image& image) {
      if (!filter.passes(image)) return;
      for (const CallCount& count : image.calls) sums[count.call] += count;
    });
    const std::string& detail = recording->run().detail;
    if (detail == "process" || detail == "lookups") {
      table.meta.warnings.push_back(
          "--detail " + detail + (detail == "process" ? " counts no system call" : " counts only lookups") +
          "; record with --detail count to see them all");
    }
  }
  std::vector<CallCount> counts;
  for (auto& [call, count] : sums) {
    count.call = call;
    counts.push_back(count);
  }
  table.size = counts.size();
  std::vector<size_t> order;
  sort_rows(
      table, query, kUsualOrder,
      [&](size_t row, size_t column) { return row_of(counts[row].call->name, counts[row])[column]; }, order);
  table.row = [counts, order](size_t index) {
    return row_of(counts[order[index]].call->name, counts[order[index]]);
  };
  table.sum_from = [counts, order](size_t first) {
    CallCount sum;
    for (const size_t index : std::span(order).subspan(first)) sum += counts[index];
    return row_of({}, sum);
  };
  return table;
}

}  // namespace ktrace
