// What a build.ninja says: the first output of the edge that runs each command, each edge's inputs, and where
// the log is kept.
//
// It evaluates variables, rules, `include` and `subninja` as ninja does, so a command comes out byte for byte
// as ninja hands it to the shell. Any user can have a live recorder read a manifest, so reading is bounded,
// and stops quietly at the first thing that it does not understand.
#pragma once

#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "attribute/build_files.h"

namespace ktrace::attribute {

// Gives at most `limit` bytes of a file that the ninja can see.
using PieceReader =
    std::function<std::optional<FilePiece>(const std::string& path, size_t from, size_t limit)>;

struct ManifestLimits {
  size_t text_bytes = 0;      // Of all the files together.
  size_t expanded_bytes = 0;  // Of all that is made from them. It bounds both time and memory.
};

struct NinjaManifest {
  // An edge's inputs are under its first output. Each of its other outputs has the first as its one input.
  struct Inputs {
    std::vector<std::string> names;  // The order-only ones come last.
    size_t order_only = 0;
    bool phony = false;
  };

  // Null if no edge makes `output`.
  [[nodiscard]] const Inputs* inputs_of(std::string_view output) const;
  // The first output of each edge that runs `command`. It is several if edges share the command.
  [[nodiscard]] std::span<const std::string> outputs_of(std::string_view command) const;

  std::unordered_map<uint64_t, std::vector<std::string>> outputs_by_hash;
  std::unordered_map<uint64_t, Inputs> inputs_by_hash;  // By the hash of the output.
  std::string build_dir;                                // Empty if it sets no `builddir`.
  bool whole = false;  // Every file was read to its end, and every command evaluated.
};

// `dir` is ninja's working directory, against which `path` and all included paths are resolved.
NinjaManifest read_ninja_manifest(const std::string& dir, const std::string& path, const PieceReader& read,
                                  ManifestLimits limits);

}  // namespace ktrace::attribute
