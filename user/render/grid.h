// A table as people read it: a few columns, human units, the top rows and a line for the rest.
#pragma once

#include <ostream>
#include <string>
#include <vector>

#include "model/headings.h"
#include "render/render.h"

namespace ktrace::render {

enum class Ink : uint8_t { bold = 1, faint = 2, yellow = 33 };

std::string paint(const Style& style, Ink ink, const std::string& text);

// People are shown directories from here. Empty if they see them whole.
std::string home_of(const Table& table);
void shorten_directory(const Table& table, const std::string& home, Row& row);

std::string human_value(const Value& value, Unit unit);

// Stands before a count that is an estimate.
inline constexpr std::string_view kEstimateMark = "~";

// "1,200", or "~1,200 +/- 340".
std::string count_text(int64_t count, std::optional<double> error);

// Explains the mark, if the table may have it.
std::optional<std::string> estimates_note(const Table& table);

struct Grid {
  using Cells = std::vector<std::string>;

  Cells header;
  size_t numbers = 0;  // So many columns come first and hold numbers; the rest hold printable text.
  std::vector<Cells> rows;
  std::vector<Cells> footer;
};

struct GridShape {
  size_t top = 0;
  bool total = false;
  bool wide = false;
  bool paragraphs = false;
};

// The brief columns that were measured. Directories are shown from where the build began.
Grid grid_of(const Table& table, const GridShape& shape);

void write_grid(std::ostream& out, const Grid& grid, const Style& style, std::string_view indent);

}  // namespace ktrace::render
