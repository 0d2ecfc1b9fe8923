// What a report is asked for, and what all views share.
#pragma once

#include <string>

#include "model/table.h"
#include "store/recording.h"

namespace ktrace {

struct Query {
  std::string view = "recipe";
  std::string recipe;  // A glob; empty for all.
  std::string sort;    // A column's key; empty for the view's own choice.
};

// Answers whether a job passes --recipe. A pattern may also spell the target with its directory.
class RecipeFilter {
 public:
  RecipeFilter(const Query& query, const Recording& recording)
      : pattern_(query.recipe), recording_(recording) {}

  bool passes(Id job_id);

 private:
  std::string pattern_;
  const Recording& recording_;
  std::unordered_map<Id, bool> answers_;
};

// Keeps rows that are few enough to be made at once. Counts and seconds add up.
Table table_of(Table table, std::vector<Row> rows, const Query& query,
               std::span<const std::string_view> usual_keys);

// `label` starts each of its warnings.
void add_run(Meta& meta, const Run& run, const std::string& label);
Meta meta_of(const Recordings& recordings);

// Reorders the table by the query's key, or else by the first of `usual_keys` that was measured.
// Numbers fall and text rises; the other usual keys break ties. `cell` gives one value of a row.
void sort_rows(const Table& table, const Query& query, std::span<const std::string_view> usual_keys,
               const std::function<Value(size_t row, size_t column)>& cell, std::vector<size_t>& order);

}  // namespace ktrace
