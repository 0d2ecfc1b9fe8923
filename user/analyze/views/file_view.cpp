// The view whose rows are the files that a build read or wrote.
#include <algorithm>
#include <set>
#include <unordered_map>

#include "analyze/meta.h"
#include "analyze/sorting.h"
#include "analyze/views.h"

namespace ktrace::analyze {
namespace {

struct FileSums {
  bool wanted = false, executed = false;
  int64_t readers = 0;
  Nanos cpu{};
  std::optional<int64_t> size_bytes{};
  const Job* writer = nullptr;
  const Node* costliest_reader = nullptr;
  NodeId last_reader = kNoNode;
};

const Node* costlier(const Node* one, const Node* other) {
  return one == nullptr || (other != nullptr && other->cpu > one->cpu) ? other : one;
}

std::vector<FileSums> sum_files(const Graph& graph, const Query& query) {
  const auto& versions = graph.files.versions();
  std::vector<FileSums> sums(graph.files.paths().size());
  for (const FileIndex::Version& version : versions) {
    FileSums& sum = sums[version.path];
    if (version.size_bytes) sum.size_bytes = version.size_bytes;
    if (const auto& writers = graph.writers[version.written_as]; !writers.empty())
      sum.writer = graph.nodes[writers.back()].job;
  }
  // A long recipe's files may have been stored in pieces, with other recipes' in between.
  std::vector<uint32_t> pieces(graph.nodes.size());
  graph.recording->for_each_file_use([&](const StoredFileUse& use) { ++pieces[graph.node_of(use.job)]; });
  std::set<std::pair<NodeId, PathId>> counted;
  Filter filter(query, *graph.recording);
  graph.recording->for_each_file_use([&](const StoredFileUse& use) {
    const NodeId reader = graph.node_of(use.job);
    if (!graph.nodes[reader].ran() || !filter.passes(use)) return;
    for (const auto* files : {&use.read, &use.executed, &use.written}) {
      for (const Id file : *files) {
        const PathId path = versions.at(static_cast<size_t>(file)).path;
        FileSums& sum = sums[path];
        sum.wanted = true;
        sum.executed |= files == &use.executed;
        if (files == &use.written || std::exchange(sum.last_reader, reader) == reader) continue;
        if (pieces[reader] > 1 && !counted.emplace(reader, path).second) continue;
        ++sum.readers;
        sum.cpu += graph.nodes[reader].cpu;
        sum.costliest_reader = costlier(sum.costliest_reader, &graph.nodes[reader]);
      }
    }
  });
  return sums;
}

}  // namespace

Table by_file(const ViewInput& input) {
  Table table{"file",
              meta_of(input.recordings),
              {{"name", Unit::text, true},
               {"readers", Unit::count, true},
               {.key = "reader_cpu_s", .unit = Unit::seconds, .brief = true, .heading = "readers' cpu"},
               {.key = "size_bytes", .unit = Unit::bytes, .brief = true, .heading = "size"},
               {"writer", Unit::text, true},
               {"executed", Unit::id},
               {"system", Unit::id},
               {.key = "costliest_reader", .heading = "costliest reader"}}};
  warn_unless_measured(input.recordings, Measure::files, table.meta);
  struct Entry {
    std::string_view path;
    FileSums sums;
    bool system;
  };
  std::vector<Entry> entries;
  std::unordered_map<std::string_view, size_t> places;
  for (const auto& recording : input.recordings) {
    if (!recording->run().measured.has(Measure::files)) continue;
    const Graph& graph = input.graphs->of(recording);
    const std::vector<FileSums> sums = sum_files(graph, input.query);
    for (PathId id = 0; id < sums.size(); ++id) {
      if (!sums[id].wanted) continue;
      const std::string& path = graph.files.paths()[id];
      const auto [place, added] = places.try_emplace(path, entries.size());
      if (added) entries.push_back({path, {}, is_system_file(path, recording->run().cwd)});
      FileSums& sum = entries[place->second].sums;
      sum = {true,
             sum.executed || sums[id].executed,
             sum.readers + sums[id].readers,
             sum.cpu + sums[id].cpu,
             sums[id].size_bytes,
             sums[id].writer != nullptr ? sums[id].writer : sum.writer,
             costlier(sum.costliest_reader, sums[id].costliest_reader)};
    }
  }
  const bool own_first = input.query.for_people;
  std::ranges::sort(entries, {}, [&](const Entry& each) {
    return std::tuple(own_first && each.system, -each.sums.cpu, each.path);
  });
  std::vector<Row> rows;
  rows.reserve(entries.size());
  for (const auto& [path, sum, system] : entries) {
    rows.push_back({std::string(path), sum.readers, to_seconds(sum.cpu), to_value(sum.size_bytes),
                    sum.writer != nullptr ? Value(sum.writer->name) : Value(), sum.executed, system,
                    sum.costliest_reader != nullptr ? Value(sum.costliest_reader->job->name) : Value()});
  }
  if (!rows.empty()) {
    table.legend = std::string("A change to a file costs at least its readers' CPU time.") +
                   (own_first ? " The system's own files, such as those in /usr, come last." : "");
  }
  table = table_of(std::move(table), std::move(rows), input.query);
  table.sum_from = nullptr;  // A recipe is in many rows.
  return table;
}

}  // namespace ktrace::analyze
