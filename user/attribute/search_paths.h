// The directories that a command was told to search, and which of them a path lies under.
#pragma once

#include <span>
#include <string>
#include <string_view>

#include "base/flat_table.h"
#include "base/text.h"
#include "model/facts.h"

namespace ktrace::attribute {

class SearchPaths {
 public:
  struct Entry {
    std::string_view dir;  // As written in the command.
    std::string_view origin;
  };

  // Adds the directories in a compiler's or a linker's options, if their origin is among the words of
  // `origins`.
  void add_options(std::string_view program, std::span<const std::string> arguments, std::string_view origins,
                   std::string_view cwd);

  // Adds the directories of a colon-separated list, such as PATH. `origin` must outlive this object.
  void add_list(std::string_view list, std::string_view origin, std::string_view cwd = {});

  [[nodiscard]] bool empty() const { return size() == 0; }
  [[nodiscard]] size_t size() const { return dirs_.size(); }

  // A hash of the directories and their origins, whatever the order in which they were added.
  [[nodiscard]] uint64_t fingerprint() const { return fingerprint_; }

  // The entry for `dir`. Its origin is empty if `dir` is not searched.
  [[nodiscard]] Entry exactly(std::string_view dir) const;

  // The deepest entry that `path` is or lies under, without resolving links.
  [[nodiscard]] Entry above(std::string_view path) const;

 private:
  struct Dir {
    uint32_t start = 0, length = 0;  // Of its name, in `names_`.
    std::string_view origin;
  };

  void add(std::string_view dir, std::string_view origin, std::string_view cwd);
  // Returns the test with which `dirs_` finds the directory.
  [[nodiscard]] auto is_named(std::string_view name) const {
    return [this, name](const Dir& dir) { return std::string_view(&names_[dir.start], dir.length) == name; };
  }

  std::string names_;  // One after another.
  FlatTable<Dir> dirs_;
  uint64_t fingerprint_ = 0;
};

// `path` without its last component, and not normalized. Empty if `path` has only one component.
std::string_view lexical_parent(std::string_view path);

}  // namespace ktrace::attribute
