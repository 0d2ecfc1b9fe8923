#include "analyze/findings/header_costs.h"

#include <algorithm>
#include <map>

#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

enum class FileRole : uint8_t { other, source, header };

FileRole role_of(std::string_view path) {
  const std::string_view name = base_name(path);
  const std::string_view extension = name.substr(std::min(name.rfind('.'), name.size()));
  if (has_word(".c .cc .cpp .cxx .C .m .mm .cu", extension)) return FileRole::source;
  const bool header = has_word(".h .hh .hpp .hxx .H .inc .inl .ipp .tcc .def", extension) ||
                      path.find("/include/") != path.npos;
  return header ? FileRole::header : FileRole::other;
}

// Headers that the same compiles read are taken as one group.
class HeaderGroups {
 public:
  explicit HeaderGroups(const BuildProfile& build)
      : graph_(*build.graph), headers_(graph_.files.paths().size()) {
    std::map<NodeId, int> counts;
    for (const Invocation& each : build.invocations) {
      const NodeId node = graph_.node_of(each.compile.job);
      if (each.compile.kind != "compile" || !each.linker.empty() || counts[node]++ > 0) {
        compiles_.erase(node);
      } else {
        compiles_[node] = each.libtool && each.with_pic.runs > 0 ? each.with_pic : each.all;
      }
    }
    for (const FileIndex::Version& version : graph_.files.versions())
      headers_[version.path] = {role_of(graph_.files.paths()[version.path]), version.size_bytes.value_or(0)};
    for_each_read([&](NodeId node, PathId path) {
      ++headers_[path].readers;
      headers_[path].readers_hash += hash_number(node);
    });
  }

  // The few with the most bytes read in all.
  [[nodiscard]] std::vector<PathId> largest(int64_t min_readers) const {
    constexpr size_t kMostGroups = 4;
    std::map<uint64_t, std::pair<int64_t, PathId>> groups;
    for (PathId path = 0; path < headers_.size(); ++path) {
      const Header& header = headers_[path];
      if (header.role == FileRole::header && header.readers >= min_readers)
        groups.try_emplace(header.readers_hash, 0, path).first->second.first += header.bytes * header.readers;
    }
    std::multimap<int64_t, PathId, std::greater<>> by_bytes;
    for (const auto& [hash, group] : groups) by_bytes.insert(group);
    std::vector<PathId> paths;
    for (auto each = by_bytes.begin(); each != by_bytes.end() && paths.size() < kMostGroups; ++each)
      paths.push_back(each->second);
    return paths;
  }

  // Parsing the headers that all its readers share takes about as long in each. So it takes at most the time
  // of the cheapest reader, and about all of that if the reader has little else in it.
  [[nodiscard]] HeaderCost estimate(PathId header) const {
    constexpr int64_t kSourceWeight =
        20;  // A byte of a source becomes code, and costs more than one of a header.
    constexpr auto kCompilerStart = 15ms;
    constexpr auto kMaxPerByteOfC = 300ns, kMaxPerByte = 1000ns;
    std::set<NodeId> readers;
    for_each_read([&](NodeId node, PathId path) {
      if (path == header) readers.insert(node);
    });
    const NodeId cheapest =
        *std::ranges::min_element(readers, {}, [&](NodeId node) { return compiles_.at(node).cpu; });
    std::map<PathId, size_t> shared;
    std::vector<PathId> of_cheapest;
    for_each_read([&](NodeId node, PathId path) {
      if (readers.contains(node)) ++shared[path];
      if (node == cheapest) of_cheapest.push_back(path);
    });
    HeaderCost estimate{largest_beside(header), std::ssize(readers)};
    int64_t other_bytes = 0;
    bool is_c = false;
    for (const PathId path : of_cheapest) {
      const Header& file = headers_[path];
      is_c |= graph_.files.paths()[path].ends_with(".c");
      if (file.role == FileRole::header && shared[path] >= readers.size()) {
        estimate.bytes += file.bytes;
        ++estimate.files;
      } else {
        other_bytes += file.bytes * (file.role == FileRole::source ? kSourceWeight : 1);
      }
    }
    const Usage& least = compiles_.at(cheapest);
    estimate.each = std::chrono::floor<Nanos>(
        (least.cpu - kCompilerStart) *
        (static_cast<double>(estimate.bytes) / static_cast<double>(estimate.bytes + other_bytes + 1)));
    // What is left over is the optimiser's time.
    estimate.each = std::min<Nanos>(estimate.each, estimate.bytes * (is_c ? kMaxPerByteOfC : kMaxPerByte));
    // The same work can take twice as long beside other jobs.
    for (const NodeId node : readers)
      estimate.ceiling += std::min(compiles_.at(node).ceiling, least.ceiling * 2);
    return estimate;
  }

 private:
  struct Header {
    FileRole role = FileRole::other;
    int64_t bytes = 0, readers = 0;
    uint64_t readers_hash = 0;
  };

  [[nodiscard]] std::vector<std::string> largest_beside(PathId header) const {
    constexpr size_t kMostNamed = 3;
    std::set<std::tuple<bool, int64_t, std::string_view>> group;
    for (PathId path = 0; path < headers_.size(); ++path) {
      const Header& each = headers_[path];
      const std::string& name = graph_.files.paths()[path];
      if (each.role == FileRole::header && each.readers_hash == headers_[header].readers_hash)
        group.emplace(is_system_file(name, graph_.recording->run().cwd), -each.bytes, name);
    }
    std::vector<std::string> names;
    for (auto each = group.begin(); each != group.end() && names.size() < kMostNamed; ++each)
      names.emplace_back(std::get<2>(*each));
    return names;
  }

  void for_each_read(const std::function<void(NodeId, PathId)>& visit) const {
    if (compiles_.empty()) return;
    graph_.recording->for_each_file_use([&](const StoredFileUse& use) {
      const NodeId node = graph_.node_of(use.job);
      if (!compiles_.contains(node)) return;
      for (const Id file : use.read) {
        const PathId path = graph_.files.versions().at(static_cast<size_t>(file)).path;
        if (headers_[path].role != FileRole::other) visit(node, path);
      }
    });
  }

  const Graph& graph_;
  std::unordered_map<NodeId, Usage> compiles_;  // Of the recipes that do just one.
  std::vector<Header> headers_;
};

}  // namespace

std::vector<HeaderCost> header_costs(const BuildProfile& build, int64_t min_readers) {
  const HeaderGroups groups(build);
  std::vector<HeaderCost> costs;
  for (const PathId path : groups.largest(min_readers)) costs.push_back(groups.estimate(path));
  return costs;
}

std::vector<uint64_t> hashes_of_headers(const Graph& graph) {
  std::vector<bool> is_header;
  for (const FileIndex::Version& version : graph.files.versions())
    is_header.push_back(role_of(graph.files.paths()[version.path]) == FileRole::header);
  std::vector<uint64_t> hashes(graph.nodes.size());
  graph.recording->for_each_file_use([&](const StoredFileUse& use) {
    const NodeId node = graph.node_of(use.job);
    for (const Id file : use.read)
      hashes[node] +=
          is_header.at(static_cast<size_t>(file)) ? hash_number(static_cast<uint64_t>(file) + 1) : 0;
    for (const Id file : use.written)
      hashes[node] += is_header.at(static_cast<size_t>(file)) ? hash_number(~uint64_t{node}) : 0;
  });
  return hashes;
}

}  // namespace ktrace::analyze
