// A table of results, which each output format can write.
#pragma once

#include <array>
#include <cstdint>
#include <functional>
#include <optional>
#include <span>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "model/facts.h"
#include "model/run.h"
#include "model/wall_time.h"

namespace ktrace::inline model {

// std::monostate is "not measured".
using Value = std::variant<std::monostate, bool, int64_t, double, std::string, std::vector<std::string>>;
using Row = std::vector<Value>;

template <typename T>
Value to_value(const std::optional<T>& value) {
  return value ? Value(*value) : Value();
}

inline Value text_or_null(std::string_view text) { return text.empty() ? Value() : Value(std::string(text)); }

std::optional<double> as_number(const Value& value);

Value exit_code_of(std::optional<int> wait_status);
Value signal_of(std::optional<int> wait_status);

// A moment is seconds since the recording began.
enum class Unit : uint8_t { text, id, count, seconds, moment, bytes, number, share };

constexpr std::string_view name_of(Unit unit) {
  return std::array{"text", "id", "count", "seconds", "moment", "bytes", "number", "share"}.at(
      static_cast<size_t>(unit));
}

struct Column {
  std::string_view key;
  Unit unit = Unit::text;
  bool brief = false;  // Text and Markdown show the column unasked.
  std::string_view
      hidden_if_narrow_by{};   // A narrow terminal leaves it out if this other column was measured.
  bool paragraph = false;      // Sentences, which a terminal shows below the row.
  std::string_view heading{};  // For people, if the key or the view would not do.
  std::string_view usual{};    // A terminal leaves it out if every cell would read so.
  std::string_view object{};   // In JSON, it is a key of the row's object of this name.
  bool difference = false;     // People are shown the sign of each value.
  std::string_view label{};    // Leads a paragraph.
};

// What a benchmark ran under.
using Conditions = std::vector<std::pair<std::string, Value>>;

struct Meta {
  double wall_s = 0;
  std::optional<double> overhead_s;
  std::optional<double>
      rows_overhead_s;  // The part of that which is in the rows, if they hold only some work.
  int64_t lost = 0;
  Losses losses;                      // `lost`, by the reason.
  std::optional<double> named_share;  // Of the CPU time, in the views of recipes and packages.
  bool complete = true;
  Warnings warnings;
  std::vector<Run> recordings;
  std::optional<Retention> retention;  // Only of live recordings.
  std::optional<Failure> failure;      // Of the first recording that has one.
  std::optional<int64_t> peak_memory_bytes, oom_kills;
  std::optional<double> critical_path_s;  // Only where the graph was worked out.
  Conditions conditions, against_conditions;
  std::vector<std::pair<std::string, Value>> extras;  // More keys, for JSON alone.

  // Some recording counted calls only in windows.
  [[nodiscard]] bool may_hold_estimates() const;
};

// Rows that people are shown as a table of their own.
struct Section {
  std::string name, question, answer;
  size_t size = 0;
};

// What people are told below a table: a text, or facts that render words.
using Legend = std::variant<std::string, CriticalPathSummary, IdleSummary, PlanSummary>;

// A command that people are advised to run. It is printed whole and on a line of its own, to be pasted.
struct Suggestion {
  std::string lead, command;
};

// What Markdown leads with, since it is read far from the command that made it.
struct Headline {
  std::string title, verdict, reason;
};

struct Table {
  std::string view;
  Meta meta;
  std::vector<Column> columns;
  size_t size = 0;
  // Rows are made on demand: a table of a million processes is mostly asked for its first twenty.
  std::function<Row(size_t)> row{};
  // The sum of the rows from the given one on, at least in the brief columns. Empty where rows do not add up.
  std::function<Row(size_t)> sum_from{};
  // If there are sections, they hold all the rows in turn.
  std::vector<Section> sections{};
  Legend legend{};
  size_t notable = SIZE_MAX;  // Unless they ask, people are not shown the rows after so many.
  std::string home{};         // People see directories from here, or else from where the only build began.
  // Small tables that belong to this one. People read them after it, and JSON has them in `meta`.
  std::vector<Table> annexes{};
  std::vector<Suggestion> suggestions{};
  std::optional<Headline> headline{};

  // The place of a column that is known to exist.
  [[nodiscard]] size_t column(std::string_view key) const;
};

// For rows that keep their order, and do not add up.
Table table_in_order(std::string view, Meta meta, std::span<const Column> columns, std::vector<Row> rows);

}  // namespace ktrace::inline model
