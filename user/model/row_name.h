// What tells a row of a view from the others, and finds the same row in another build.
#pragma once

#include <string>

#include "model/table.h"

namespace ktrace::inline model {

// A part is empty if the view or the row does not have it.
struct RowName {
  std::string name{}, kind{}, output{}, recipe{}, dir{}, package{}, origin{};
  bool names_program = false;  // `name` is not a path from `dir`.
};

using NamePart = std::string RowName::*;

// As a table holds it. Every row has a name, a recipe and a package; the other parts may be null.
inline Value cell_of(const RowName& row, NamePart part) {
  const bool always = part == &RowName::name || part == &RowName::recipe || part == &RowName::package;
  return always ? Value(row.*part) : text_or_null(row.*part);
}

}  // namespace ktrace::inline model
