#include "render/diff.h"

#include <fmt/format.h>

#include "render/diff_words.h"

namespace ktrace::render {
namespace {

constexpr auto kTotalColumns = std::to_array<Column>({{.key = "name", .brief = true, .heading = "total"},
                                                      {"old", Unit::seconds, true},
                                                      {"new", Unit::seconds, true},
                                                      {"change", Unit::id, true},
                                                      {"status", Unit::text, true},
                                                      {"old_error", Unit::count},
                                                      {"new_error", Unit::count}});
constexpr auto kGateColumns = std::to_array<Column>({{.key = "name", .brief = true, .heading = "gate"},
                                                     {"old", Unit::seconds, true},
                                                     {"new", Unit::seconds, true},
                                                     {"change", Unit::id, true},
                                                     {"status", Unit::text, true},
                                                     {"limit", Unit::id, true},
                                                     {"old_error", Unit::count},
                                                     {"new_error", Unit::count},
                                                     {"package", Unit::text, true}});
// Only --split has these, after the others.
constexpr auto kSplitColumns = std::to_array<Column>({{"old_runs", Unit::id, true},
                                                      {"new_runs", Unit::id, true},
                                                      {.key = "evidence", .brief = true, .paragraph = true}});

std::string status_text(ChangeStatus status) {
  constexpr std::array kWords = {"same", "changed", "added", "removed"};
  return kWords.at(static_cast<size_t>(status));
}

std::string verdict_text(Verdict verdict) {
  constexpr std::array kWords = {"passed", "within noise", "failed", "not judged"};
  return kWords.at(static_cast<size_t>(verdict));
}

// The row's name, its status and cause, the other parts of its name, and each figure three times.
std::vector<Column> diff_columns(const Diff& diff) {
  std::vector<Column> columns;
  columns.reserve(diff.names.size() + 2 + 3 * diff.figures.size());
  for (const Diff::NameColumn& name : diff.names) columns.push_back(name.column);
  columns[0].heading = diff.view;
  columns.insert(columns.begin() + 1, {{"status", Unit::text, true}, {"cause", Unit::text, true}});
  for (const auto& [object, is_change] : {std::pair{"old", false}, {"new", false}, {"change", true}}) {
    for (const auto& [figure, brief] : diff.figures) {
      columns.push_back({.key = key_of(figure),
                         .unit = unit_of(figure),
                         .brief = is_change && brief,
                         .object = object,
                         .difference = is_change});
    }
  }
  if (diff.split) columns.insert(columns.end(), kSplitColumns.begin(), kSplitColumns.end());
  return columns;
}

Row diff_row(const Diff& diff, const RowChange& change) {
  Row row;
  row.reserve(diff.names.size() + 2 + 3 * diff.figures.size());
  for (const Diff::NameColumn& name : diff.names) row.push_back(cell_of(change.name, name.part));
  row.insert(row.begin() + 1, {status_text(change.status),
                               change.cause ? Value(std::string(cause_text(*change.cause))) : Value()});
  for (const Figures* figures : {&change.before, &change.after, &change.change}) {
    for (const Diff::FigureColumn& column : diff.figures) row.push_back(figures->cell(column.figure));
  }
  if (diff.split)
    row.insert(row.end(), {change.runs[0], change.runs[1],
                           text_or_null(evidence_text(change.before, change.after, change.evidence))});
  return row;
}

// `verdict` is the status, and for a gate its limit too.
Row total_row(const Figures& before, const Figures& after, Figure figure, const Row& verdict) {
  const auto from = before[figure], to = after[figure];
  Row row = {std::string(key_of(figure)), before.cell(figure), after.cell(figure),
             from && to ? Value(signed_share(*from, *to)) : Value()};
  row.insert(row.end(), verdict.begin(), verdict.end());
  const auto error = error_of(figure);
  for (const Figures* side : {&before, &after}) row.push_back(error ? side->cell(*error) : Value());
  return row;
}

std::vector<Table> annexes_of(const Diff& diff) {
  std::vector<Row> totals, gates;
  totals.reserve(diff.totals.size());
  for (const auto& [figure, status] : diff.totals)
    totals.push_back(total_row(diff.before, diff.after, figure, {status_text(status)}));
  for (const GateResult& result : diff.gates) {
    gates.push_back(total_row(result.before, result.after, figure_of(result.gate.metric),
                              {verdict_text(result.verdict), fmt::format("+{}%", result.gate.percent)}));
    gates.back().push_back(text_or_null(result.package));
  }
  return {table_in_order("totals", {}, kTotalColumns, std::move(totals)),
          table_in_order("gates", {}, kGateColumns, std::move(gates))};
}

Meta diff_meta(const Diff& diff) {
  Meta meta = diff.meta;
  if (diff.mismatch)
    meta.warnings.push_back({Warning::Kind::builds_unlike, {}, {mismatch_error(*diff.mismatch).what()}});
  if (diff.naming_rules_differ) meta.warnings.push_back({Warning::Kind::naming_rules_differ});
  for (const GateResult& result : diff.gates) {
    if (result.may_fail_by_chance)
      meta.warnings.push_back({Warning::Kind::gate_within_noise, {}, {option_of(result.gate)}});
  }
  const auto& explanation = diff.explanation;
  meta.extras = {
      {"cause", explanation ? Value(std::string(cause_text(explanation->cause))) : Value()},
      {"evidence",
       explanation ? Value(evidence_text(diff.before, diff.after, explanation->evidence)) : Value()},
      {"by", std::string(diff.view)}};
  if (diff.split) {
    meta.extras.insert(meta.extras.end(), {{"only_before", diff.split->only_on_one_side[0]},
                                           {"only_after", diff.split->only_on_one_side[1]},
                                           {"common_rise", diff.split->common_rise}});
  }
  return meta;
}

}  // namespace

Table diff_table(const Diff& diff) {
  Table table{"diff", diff_meta(diff), diff_columns(diff), diff.size, {}, {}};
  table.row = [diff](size_t index) { return diff_row(diff, diff.row(index)); };
  if (diff.change_from)
    table.sum_from = [diff](size_t first) {
      const Figures change = diff.change_from(first);
      Row row(diff.names.size() + 2 + 2 * diff.figures.size());
      for (const Diff::FigureColumn& column : diff.figures) row.push_back(change.cell(column.figure));
      return row;
    };
  table.legend = diff_legend(diff);
  table.headline = diff_headline(diff);
  table.notable = diff.rows_that_differ;
  table.home = diff.home;
  table.annexes = annexes_of(diff);
  return table;
}

}  // namespace ktrace::render
