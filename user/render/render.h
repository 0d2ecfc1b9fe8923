// Writes a table in each format.
#pragma once

#include <optional>
#include <ostream>
#include <span>

#include "model/table.h"

namespace ktrace::render {

struct Style {
  std::optional<size_t> top;  // If absent, all rows for a program and the first few for a person.
  bool colour = false;
  size_t width = 0;  // Of the terminal; 0 if there is none.
};

// Colour only on a terminal, and never under NO_COLOR.
Style style_for(int descriptor);

struct Format {
  std::string_view name;
  void (*write)(std::ostream&, const Table&, const Style&);
  bool holds_warnings;
};

std::span<const Format> formats();

void write_text(std::ostream& out, const Table& table, const Style& style);
void write_markdown(std::ostream& out, const Table& table, const Style& style);
void write_json(std::ostream& out, const Table& table, const Style& style);
void write_csv(std::ostream& out, const Table& table, const Style& style);

// The rows alone, one object to a line.
void write_json_lines(std::ostream& out, const Table& table);

}  // namespace ktrace::render
