#include "analyze/query.h"

#include <fmt/core.h>
#include <fnmatch.h>

#include <numeric>

#include "base/path.h"
#include "base/units.h"

namespace ktrace {
namespace {

// One column's values, in a form that sorts first to last.
struct SortKey {
  std::vector<double> numbers;
  std::vector<Value> texts;
  bool measured = false;
};

SortKey sort_key(const Table& table, size_t column, const std::function<Value(size_t, size_t)>& cell) {
  SortKey key;
  const Unit unit = table.columns[column].unit;
  for (size_t row = 0; row < table.size; ++row) {
    Value value = cell(row, column);
    key.measured |= !std::holds_alternative<std::monostate>(value);
    if (unit == Unit::text) {
      key.texts.push_back(std::move(value));
    } else {
      const auto number = as_number(value);
      key.numbers.push_back(!number            ? std::numeric_limits<double>::infinity()
                            : unit == Unit::id ? *number
                                               : -*number);
    }
  }
  return key;
}

void require_key(const Table& table, const std::string& key) {
  if (std::ranges::find(table.columns, key, &Column::key) != table.columns.end()) return;
  std::string keys;
  for (const Column& column : table.columns) keys.append(" ").append(column.key);
  throw Error(fmt::format("the {} view has no key named {}", table.view, key), "sort by one of:" + keys);
}

}  // namespace

bool RecipeFilter::passes(const Image& image) {
  if (pattern_.empty()) return true;
  const Job& job = recording_.job(image.job);
  const auto [answer, added] = answers_.try_emplace(job.id);
  if (added) {
    const auto matches = [&](const std::string& text) {
      return text == pattern_ || fnmatch(pattern_.c_str(), text.c_str(), 0) == 0;
    };
    answer->second =
        matches(job.name) || (pattern_.starts_with('/') && matches(absolute_path(job.dir, job.name)));
  }
  return answer->second;
}

Meta meta_of(const Recordings& recordings) {
  Meta meta;
  for (const auto& recording : recordings) {
    const Run& run = recording->run();
    const auto warn = [&](const std::string& text) {
      meta.warnings.push_back(recordings.size() > 1 ? recording->path() + ": " + text : text);
    };
    meta.wall_s += to_seconds(run.wall);
    meta.recordings.push_back(run);
    meta.complete &= run.finished && run.lost.empty();
    if (!run.finished)
      warn("the recording was cut short, or is still being written: running processes have no counts");
    for (const auto& [reason, events] : run.lost) {
      meta.lost += events;
      warn(fmt::format("{} lost, so counts are too low: {}", counted(events, "event was", "events were"),
                       reason));
    }
    std::ranges::for_each(run.warnings, warn);
    if (run.detail != recordings.front()->run().detail) {
      warn("its detail differs from the first recording's, so some sums cover only some recordings");
    }
  }
  return meta;
}

void sort_rows(const Table& table, const Query& query, std::span<const std::string_view> usual_keys,
               const std::function<Value(size_t, size_t)>& cell, std::vector<size_t>& order) {
  std::vector<SortKey> keys;
  if (!query.sort.empty()) {
    require_key(table, query.sort);
    keys.push_back(sort_key(table, table.column(query.sort), cell));
  }
  for (const std::string_view name : usual_keys) {
    SortKey key = sort_key(table, table.column(name), cell);
    if (key.measured) keys.push_back(std::move(key));
  }
  order.resize(table.size);
  std::iota(order.begin(), order.end(), 0);
  std::ranges::stable_sort(order, [&](size_t a, size_t b) {
    for (const SortKey& key : keys) {
      if (key.texts.empty() ? key.numbers[a] != key.numbers[b] : key.texts[a] != key.texts[b]) {
        return key.texts.empty() ? key.numbers[a] < key.numbers[b] : key.texts[a] < key.texts[b];
      }
    }
    return false;
  });
}

}  // namespace ktrace
