#include "analyze/exports.h"

#include <fmt/format.h>

#include "analyze/views.h"
#include "base/text.h"

namespace ktrace::analyze {
namespace {

constexpr auto kFileColumns = std::to_array<Column>({{"recording"},
                                                     {"revision"},
                                                     {"row"},
                                                     {"query"},
                                                     {"host"},
                                                     {"recording_start"},
                                                     {"time"},
                                                     {"source"},
                                                     {"detail"},
                                                     {"lost"},
                                                     {"complete"},
                                                     {"recording_peak_memory_bytes"},
                                                     {"recording_oom_kills"}});
constexpr auto kPackageColumns =
    std::to_array<Column>({{"package_time"}, {"package_exit_code"}, {"package_signal"}, {"package_partial"}});

int64_t unix_time(Nanos since_1970) { return std::chrono::floor<std::chrono::seconds>(since_1970).count(); }

std::string words_of(const Query& query) {
  std::vector<std::string> words = {query.view};
  if (!query.package.empty()) words.insert(words.end(), {"--package", query.package});
  if (!query.recipe.empty()) words.insert(words.end(), {"--recipe", query.recipe});
  return shell_line(words);
}

}  // namespace

Table flat_view(const store::SegmentHandle& segment, const Query& query) {
  const store::Recordings one_file = {
      std::make_shared<store::Recording>(std::vector{segment}, selection_for(query, {}))};
  const store::Recording& recording = *one_file.front();
  const Run& run = recording.run();
  Query plain_query = query;
  plain_query.suggest = false;  // Each file of a folder would have suggestions of its own.
  Table table = report(one_file, plain_query);
  // A file that is still growing has a higher revision each time. A thinned one has a revision just below
  // that of the whole file, so it replaces only an export that was made while the file grew.
  const Row file = {fmt::format("{}-{}", run.id, run.segment),
                    std::max<int64_t>(run.wall.count() - static_cast<int64_t>(run.tier), 0),
                    Value(),
                    words_of(query),
                    run.host,
                    utc_text(run.start),
                    unix_time(run.start),
                    std::string(name_of(run.source)),
                    std::string(name_of(run.detail)),
                    table.meta.lost,
                    table.meta.complete,
                    to_value(run.peak_memory_bytes),
                    to_value(run.oom_kills)};
  const auto run_column = static_cast<size_t>(std::ranges::find(table.columns, "package_run", &Column::key) -
                                              table.columns.begin());
  std::map<Value, Row> packages;
  if (run_column < table.columns.size()) {
    packages[Value()] = Row(kPackageColumns.size());
    for (const auto& [id, package] : recording.packages()) {
      packages[recording.package_run(id)] = {unix_time(run.start + package.start),
                                             exit_code_of(package.wait_status),
                                             signal_of(package.wait_status), package.partial};
    }
    table.columns.insert(table.columns.end(), kPackageColumns.begin(), kPackageColumns.end());
  }
  const size_t number_column = table.columns.size() + 2;
  table.columns.insert(table.columns.end(), kFileColumns.begin(), kFileColumns.end());
  table.row = [=, plain = table.row](size_t index) {
    Row row = plain(index);
    if (!packages.empty()) std::ranges::copy(packages.at(row[run_column]), std::back_inserter(row));
    row.insert(row.end(), file.begin(), file.end());
    row[number_column] = static_cast<int64_t>(index);
    return row;
  };
  table.sum_from = nullptr;
  return table;
}

PackageTotals package_totals_of(const store::Recordings& recordings, const Query& query,
                                size_t most_packages) {
  std::map<std::string, Totals> sums;
  for (const auto& recording : recordings) {
    Filter filter(query, *recording);
    recording->for_each_image(store::ImageParts::sums, [&](const Image& image) {
      if (filter.passes(image)) sums[recording->package(image.package).name].add(image, {}, {});
    });
  }
  std::vector<std::pair<std::string, Totals>> ranked(sums.begin(), sums.end());
  std::ranges::stable_sort(ranked, std::greater(), [](const auto& each) {
    return kernel_time(each.second).value_or(each.second.time(Counter::run_ns));
  });
  PackageTotals package_totals(most_packages);
  for (const auto& [name, totals] : ranked) package_totals.add(name, totals, {});
  return package_totals;
}

}  // namespace ktrace::analyze
