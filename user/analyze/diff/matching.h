// Finds the rows of two tables that stand for the same thing, though the builds ran in other folders and
// made other temporary files. Each try matches only what the tries before it left over, the strictest first.
#pragma once

#include <map>

#include "analyze/query.h"

namespace ktrace::analyze {

// Where a build ran, where its recipes did, and the folders that hold all its objects and all its sources.
using Roots = std::array<std::string, 4>;

// By package. "" has those of all packages together.
std::map<std::string, Roots> roots_of(const store::Recordings& recordings);

// The keys that say what a row is, if its view has them.
inline constexpr auto kIdentityKeys =
    std::to_array<std::string_view>({"name", "kind", "output", "recipe", "dir", "package", "origin"});

struct RowName {
  std::string package;
  std::vector<std::string> labels;  // Paths are absolute.
};

RowName name_of(const Table& table, const Row& row);

struct Side {
  std::vector<RowName> rows;
  std::map<std::string, Roots> roots;
};

// The places of the old rows and of the new ones. One of the two may be empty.
using Match = std::array<std::vector<size_t>, 2>;

// Each row is in exactly one.
std::vector<Match> match_rows(const std::array<Side, 2>& sides);

}  // namespace ktrace::analyze
