// What a build came to, in a few lines. Both the summary and the page begin with it.
#pragma once

#include "render/grid.h"

namespace ktrace::render {

struct Answer {
  Table recipes, compiles, findings;
  std::string wall;  // How busy the cores were, and what the build waited for.
};

// Reads a row by key.
struct Named {
  const Table& table;
  Row row;

  [[nodiscard]] std::optional<double> number(std::string_view key) const {
    return as_number(row[table.column(key)]);
  }
  [[nodiscard]] int64_t whole(std::string_view key) const {
    return static_cast<int64_t>(number(key).value_or(0));
  }
  [[nodiscard]] bool is(std::string_view key, std::string_view text) const {
    return row[table.column(key)] == Value(std::string(text));
  }
  [[nodiscard]] std::string shown(std::string_view key) const {
    const size_t column = table.column(key);
    return human_value(row[column], table.columns[column].unit);
  }
};

// All of these are printable.
std::string headline(const Run& run);

// What failed, how and where; and its command. Nothing if the build did not fail.
struct FailureText {
  std::string what, command;
};
std::optional<FailureText> failure_text(const Meta& meta);

// To be said of findings whose rules could not all run. Empty if they could.
std::string unchecked_text(const Table& findings);

struct AnswerLine {
  std::string_view label;
  std::string text;
};
std::vector<AnswerLine> lines_of(const Answer& answer);

// Whether anything was lost, and what the probes cost.
std::string state_of(const Meta& meta);

}  // namespace ktrace::render
