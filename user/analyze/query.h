// What a report is asked for, and what all views share.
#pragma once

#include <string>

#include "model/table.h"
#include "store/recording.h"

namespace ktrace {

struct Query {
  std::string view = "recipe";
  std::string recipe{};   // A glob; empty for all.
  std::string package{};  // A glob, or a `package_run`; empty for all.
  std::optional<std::string>
      dir{};           // If given, `recipe` is no glob, but the name of one row in this directory.
  std::string sort{};  // A column's key; empty for the view's own choice.

  [[nodiscard]] bool is_filtered() const { return !recipe.empty() || !package.empty(); }
};

// Answers whether work passes --recipe and --package. A pattern may also spell a target with its directory.
class Filter {
 public:
  Filter(const Query& query, const Recording& recording) : query_(query), recording_(recording) {}

  // For an image or a blame.
  bool passes(const auto& work) { return job_passes(work.job) && package_passes(work.package); }

 private:
  bool job_passes(Id job_id);
  bool package_passes(Id package);

  const Query& query_;
  const Recording& recording_;
  std::unordered_map<Id, bool> jobs_, packages_;
};

// Keeps rows that are few enough to be made at once. Counts and seconds add up.
Table table_of(Table table, std::vector<Row> rows, const Query& query,
               std::span<const std::string_view> usual_keys);

// `run` stands for all the `files`. `label` starts each of its warnings.
void add_run(Meta& meta, const Run& run, std::span<const Run> files, const std::string& label);
Meta meta_of(const Recordings& recordings);

// Reorders the table by the query's key, or else by the first of `usual_keys` that was measured.
// Numbers fall and text rises; the other usual keys break ties. `cell` gives one value of a row.
void sort_rows(const Table& table, const Query& query, std::span<const std::string_view> usual_keys,
               const std::function<Value(size_t row, size_t column)>& cell, std::vector<size_t>& order);

}  // namespace ktrace
