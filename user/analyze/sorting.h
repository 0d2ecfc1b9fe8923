// Puts the rows of a view in order.
#pragma once

#include "analyze/query.h"

namespace ktrace::analyze {

// The place of the column that --sort names, by its key or its heading. Throws if there is none.
size_t sort_column(const Table& table, const std::string& word);

// Keeps rows that are few enough to be made at once. Counts and seconds add up.
Table table_of(Table table, std::vector<Row> rows, const Query& query,
               std::span<const std::string_view> usual_keys);

// Fills `order` with the rows, sorted by the query's key, or else by the first of `usual_keys` that was
// measured. Numbers fall, text rises, and failures and "yes" come first; the other usual keys break ties.
// `cell` gives one value of a row.
void sort_rows(const Table& table, const Query& query, std::span<const std::string_view> usual_keys,
               const std::function<Value(size_t row, size_t column)>& cell, std::vector<size_t>& order);

}  // namespace ktrace::analyze
