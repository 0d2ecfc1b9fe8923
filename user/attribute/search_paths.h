// The directories that a command was told to search, and which of them a path lies under.
#pragma once

#include <span>
#include <string>
#include <string_view>
#include <unordered_map>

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

  // Adds the directories of a colon-separated list, such as PATH.
  void add_list(std::string_view list, std::string_view origin, std::string_view cwd = {});

  [[nodiscard]] bool empty() const { return origins_.empty(); }
  [[nodiscard]] size_t size() const { return origins_.size(); }

  // The entry for `dir`. Its origin is empty if `dir` is not searched.
  [[nodiscard]] Entry exactly(std::string_view dir) const;

  // The deepest entry that `path` is or lies under, without resolving links.
  [[nodiscard]] Entry above(std::string_view path) const;

 private:
  void add(std::string_view dir, std::string_view origin, std::string_view cwd);

  std::unordered_map<std::string, std::string_view, TextHash, std::equal_to<>> origins_;
};

// `path` without its last component, and not normalized. Empty if `path` has only one component.
std::string_view lexical_parent(std::string_view path);

}  // namespace ktrace::attribute
