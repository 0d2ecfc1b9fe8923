#include "trial/outputs.h"

#include <algorithm>
#include <vector>

#include "base/files.h"
#include "base/hash.h"
#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::trial {
namespace {

// These hold times, or the very command line that a trial changes.
bool is_bookkeeping(std::string_view path) {
  constexpr auto kFolders = std::to_array<std::string_view>(
      {"/.cache/", "/.ccache/", "/.cargo/", "/debug/incremental/", "/release/incremental/", "/meson-logs/"});
  const std::string_view name = base_name(path);
  return has_word(
             "config.log config.status config.cache CMakeOutput.log CMakeError.log CMakeConfigureLog.yaml "
             ".ninja_log .ninja_deps",
             name) ||
         (name.starts_with('.') && name.ends_with(".cmd")) || path.starts_with("/dev/") ||
         std::ranges::any_of(kFolders,
                             [&](std::string_view folder) { return path.find(folder) != path.npos; });
}

// A project may itself lie below a folder such as .cache.
std::string_view beyond_shared_folders(const std::string& dir, std::string_view path) {
  const auto shared = static_cast<size_t>(std::ranges::mismatch(path, dir + "/").in1 - path.begin());
  return shared > 0 ? path.substr(path.rfind('/', shared - 1)) : path;
}

std::optional<uint64_t> content_hash(const std::string& path) {
  if (const std::string target = read_link(path); !target.empty()) return ~hash_bytes(target);
  const Fd file = open_regular(path);
  if (!file) return std::nullopt;
  XXH3_state_t state{};
  XXH3_64bits_reset(&state);
  std::vector<char> block(64 << 10);
  ssize_t size = 0;
  while ((size = read(file.get(), block.data(), block.size())) > 0)
    XXH3_64bits_update(&state, block.data(), static_cast<size_t>(size));
  return size == 0 ? std::optional(XXH3_64bits_digest(&state)) : std::nullopt;
}

}  // namespace

Paths written_files(const analyze::Graph& graph) {
  Paths paths;
  for (const analyze::Node& node : graph.nodes) {
    // ninja and cargo write only their own records.
    if (node.job == nullptr || (node.job->kind == JobKind::builder && checks_files(node.job->builder)))
      continue;
    for (const analyze::FileId file : node.outputs) {
      const std::string& path = graph.files.path_of(file);
      if (!is_bookkeeping(beyond_shared_folders(graph.recording->run().cwd, path))) paths.insert(path);
    }
  }
  return paths;
}

Snapshot snapshot_of(const Paths& paths) {
  Snapshot snapshot;
  for (const std::string& path : paths) {
    if (const auto hash = content_hash(path)) snapshot.emplace_hint(snapshot.end(), path, *hash);
  }
  return snapshot;
}

PlainOutputs::PlainOutputs(const Snapshot& first, const Snapshot& second) : plain_(second) {
  // A file that is replaced only when it differs is not written by the second run.
  Paths left_alone;
  for (const auto& [path, hash] : first) {
    ever_written_.insert(path);
    (second.contains(path) ? always_written_ : left_alone).insert(path);
  }
  plain_.merge(snapshot_of(left_alone));
  for (const auto& [path, hash] : plain_) {
    paths_.insert(path);
    const auto earlier = first.find(path);
    if (earlier == first.end() || earlier->second != hash) unstable_.insert(path);
    names_vary_ |= ever_written_.insert(path).second;
  }
}

Snapshot PlainOutputs::newly_changed() const {
  Paths paths;
  std::ranges::set_difference(changed(), unstable_, std::inserter(paths, paths.end()));
  return snapshot_of(paths);
}

Paths PlainOutputs::changed() const {
  const Snapshot now = snapshot_of(paths_);
  Paths paths;
  for (const auto& [path, hash] : plain_) {
    if (const auto found = now.find(path); found == now.end() || found->second != hash) paths.insert(path);
  }
  return paths;
}

Paths PlainOutputs::unmatched(const Snapshot& written, const std::string& dir) const {
  Paths paths;
  std::ranges::copy_if(always_written_, std::inserter(paths, paths.end()),
                       [&](const std::string& path) { return !written.contains(path); });
  for (const auto& [path, hash] : written) {
    if (!names_vary_ && !ever_written_.contains(path) && path_below(dir, path) != path) paths.insert(path);
  }
  return paths;
}

}  // namespace ktrace::trial
