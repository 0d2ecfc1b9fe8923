#include "analyze/views.h"

#include "analyze/meta.h"
#include "analyze/sorting.h"

namespace ktrace::analyze {
namespace {

constexpr auto kSyscallColumns = std::to_array<Column>({{"name", Unit::text, true},
                                                        {"syscalls", Unit::count, true},
                                                        {"errors", Unit::count, true},
                                                        {"kernel_s", Unit::seconds, true},
                                                        {"wait_s", Unit::seconds, true},
                                                        {"child_wait_s", Unit::seconds}});
constexpr auto kSyscallOrder = std::to_array<std::string_view>({"kernel_s", "syscalls", "name"});

Row row_of(const Syscall& call, const CallCount& count, bool timed) {
  const auto seconds = [&](Nanos time) { return timed ? Value(to_seconds(time)) : Value(); };
  const Nanos child_wait = call.waits_for_child ? count.wait : Nanos();
  return {call.name,          count.calls, count.errors, seconds(count.cpu), seconds(count.wait - child_wait),
          seconds(child_wait)};
}

}  // namespace

Table by_syscall(const store::Recordings& recordings, const Query& query) {
  std::unordered_map<const Syscall*, CallCount> sums;
  Table table{query.view, meta_of(recordings), {kSyscallColumns.begin(), kSyscallColumns.end()}, 0, {}, {}};
  bool timed = false;
  for (const auto& recording : recordings) {
    Filter filter(query, *recording);
    recording->for_each_image(store::ImageParts::all, [&](const Image& image) {
      if (!filter.passes(image)) return;
      timed |= image.counters[Counter::wait_ns].has_value();
      for (const CallCount& count : image.calls) sums[count.call] += count;
    });
    const Run& run = recording->run();
    if (!run.measured.has(Measure::call_counts)) {
      table.meta.warnings.push_back({Warning::Kind::calls_uncounted,
                                     {run.measured.has(Measure::lookup_counts)},
                                     {std::string(name_of(run.detail))}});
    }
  }
  std::vector<Row> rows;
  rows.reserve(sums.size());
  // NOLINTNEXTLINE(bugprone-nondeterministic-pointer-iteration-order): the rows are sorted, at last by name
  for (const auto& [call, count] : sums) rows.push_back(row_of(*call, count, timed));
  return table_of(std::move(table), std::move(rows), query, kSyscallOrder);
}

}  // namespace ktrace::analyze
