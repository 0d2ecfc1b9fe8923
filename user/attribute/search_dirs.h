// Finds the directory that a lookup was searching, and what asked for that search.
//
// A path alone can be ambiguous: inc/sub/a.h is sub/a.h under -Iinc, or a.h under -Iinc/sub. So a
// compiler's opens are held until its search ends, and the header's name is the ending that puts the
// most of them in a directory that it was given.
#pragma once

#include <functional>
#include <memory>

#include "attribute/search_paths.h"
#include "model/events.h"

namespace ktrace::attribute {

// What one program was told to search.
struct SearchSettings {
  enum class Role : uint8_t { other, make, compiler, linker };

  Role role = Role::other;
  std::shared_ptr<const SearchPaths> includes, libraries, loader;  // Any may be null.

  // Equal settings have equal fingerprints.
  [[nodiscard]] uint64_t fingerprint() const;
};

// For a lookup that is not part of a search for a header or a shared library.
SearchPaths::Entry search_dir_of(const SearchSettings& settings, const LookedUp& lookup);

// Follows the lookups of one program, in order.
class SearchFollower {
 public:
  using OnDirectory = std::function<void(const LookedUp&, SearchPaths::Entry)>;

  // Calls `on_directory` once for each lookup: now, or when its search has ended.
  void add(const SearchSettings& settings, LookedUp lookup, const OnDirectory& on_directory);
  void end_search(const SearchSettings& settings, const OnDirectory& on_directory);
  // Also forgets what it has seen, so that it can follow another program.
  void end_program(const SearchSettings& settings, const OnDirectory& on_directory);

 private:
  SearchPaths::Entry loader_entry(const SearchSettings& settings, const LookedUp& lookup);

  std::vector<LookedUp> search_;
  std::string loader_dir_;  // Where the loader last missed, which it then checks for.
};

}  // namespace ktrace::attribute
