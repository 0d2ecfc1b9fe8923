// Puts the rows of a view in order.
#pragma once

#include "analyze/query.h"

namespace ktrace::analyze {

// The place of the column that --sort names, by its key or its heading. Throws if there is none.
size_t sort_column(const Table& table, const std::string& word);

using CellReader = std::function<Value(size_t row, size_t column)>;

// The rows, sorted by the query's column and then by each of `usual_columns`; rows that tie on all keep their
// order. Numbers fall, text rises, and failures and "yes" come first.
std::vector<size_t> sorted_order(const Table& table, const Query& query, std::vector<size_t> usual_columns,
                                 const CellReader& cell);

// For rows that are few enough to be made at once. They keep their order unless the query has --sort. Counts
// and seconds add up.
Table table_of(Table table, std::vector<Row> rows, const Query& query);

// Leaves `sum` as it is if `more` is not a number.
void add_number(Value& sum, const Value& more);

}  // namespace ktrace::analyze
