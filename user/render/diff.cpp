#include "render/diff.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "model/causes.h"
#include "render/grid.h"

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
                                                     {"new_error", Unit::count}});

std::string status_text(ChangeStatus status) {
  constexpr std::array kWords = {"same", "changed", "added", "removed"};
  return kWords.at(static_cast<size_t>(status));
}

std::string verdict_text(Verdict verdict) {
  constexpr std::array kWords = {"passed", "within noise", "failed", "not judged"};
  return kWords.at(static_cast<size_t>(verdict));
}

std::string signed_share(double before, double after) {
  if (before <= 0) return after == before ? "0.0%" : "new";
  return (after > before ? "+" : "") + human_share(after - before, before);
}

// "from 280 to 1,540 (+450%)", for a total that both builds have.
std::string from_to(const Diff& diff, Figure figure) {
  const double before = diff.before[figure].value(), after = diff.after[figure].value();
  const auto human = [&](const Figures& side) {
    const double value = side[figure].value();
    return is_time(figure)                  ? human_seconds(value)
           : unit_of(figure) == Unit::bytes ? human_bytes(std::llround(value))
                                            : count_text(std::llround(value), side.error(figure));
  };
  return fmt::format("from {} to {} ({})", human(diff.before), human(diff.after),
                     signed_share(before, after));
}

std::string evidence_text(const Diff& diff, const Explanation& explanation) {
  std::vector<std::string> parts;
  parts.reserve(explanation.evidence.size());
  for (const Figure figure : explanation.evidence)
    parts.push_back(fmt::format("{} {}", key_of(figure), from_to(diff, figure)));
  return join(parts, ", ");
}

std::string option_of(const Gate& gate) {
  return fmt::format("--fail-over {}=+{}%", key_of(figure_of(gate.metric)), gate.percent);
}

// `key` is that of the metric that was to be compared, if there is just one.
Error mismatch_error(const Mismatch& mismatch, std::string_view key = {}) {
  const char* side = mismatch.of_old ? "old" : "new";
  switch (mismatch.kind) {
    case Mismatch::Kind::unfinished:
      return Error(fmt::format("the {} recording is incomplete", side),
                   "record it again; ktrace report says what is missing");
    case Mismatch::Kind::events_lost:
      return Error(fmt::format("the {} recording is incomplete ({})", side, reason_of(mismatch.loss)),
                   "record it again");
    case Mismatch::Kind::recorded_differently:
      return Error(fmt::format("one recording is of {} at detail {}, and another of {} at detail {}",
                               name_of(mismatch.one.source), name_of(mismatch.one.detail),
                               name_of(mismatch.other.source), name_of(mismatch.other.detail)),
                   "record both with the same --source and --detail");
    case Mismatch::Kind::one_failed:
      return Error(fmt::format("only the {} build failed", side), "compare two builds that succeed");
    case Mismatch::Kind::within_error:
      return Error(fmt::format("{} is an estimate, and the limit lies within the errors", key),
                   "for exact counts, record with --count-package or --detail count");
    case Mismatch::Kind::windows_missed:
      return Error(
          fmt::format("{} is an estimate, and the {} recording missed some of its windows", key, side),
          "record it again");
    case Mismatch::Kind::not_measured:
      break;
  }
  return Error(fmt::format("{} was not measured", key), "record with a source and a --detail that give it");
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
  return row;
}

// `verdict` is the status, and for a gate its limit too.
Row total_row(const Diff& diff, Figure figure, const Row& verdict) {
  const auto before = diff.before[figure], after = diff.after[figure];
  Row row = {std::string(key_of(figure)), diff.before.cell(figure), diff.after.cell(figure),
             before && after ? Value(signed_share(*before, *after)) : Value()};
  row.insert(row.end(), verdict.begin(), verdict.end());
  const auto error = error_of(figure);
  for (const Figures* side : {&diff.before, &diff.after}) row.push_back(error ? side->cell(*error) : Value());
  return row;
}

std::vector<Table> annexes_of(const Diff& diff) {
  std::vector<Row> totals, gates;
  totals.reserve(diff.totals.size());
  for (const auto& [figure, status] : diff.totals)
    totals.push_back(total_row(diff, figure, {status_text(status)}));
  for (const GateResult& result : diff.gates) {
    gates.push_back(total_row(diff, figure_of(result.gate.metric),
                              {verdict_text(result.verdict), fmt::format("+{}%", result.gate.percent)}));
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
  meta.extras = {{"cause", explanation ? Value(std::string(cause_text(explanation->cause))) : Value()},
                 {"evidence", explanation ? Value(evidence_text(diff, *explanation)) : Value()},
                 {"by", std::string(diff.view)}};
  return meta;
}

std::string diff_legend(const Diff& diff) {
  if (diff.explanation) {
    return fmt::format("The cause of the change is {}: {}.", cause_text(diff.explanation->cause),
                       evidence_text(diff, *diff.explanation));
  }
  return diff.before.empty() || diff.after.empty() ? "There are no totals to compare."
                                                   : "The totals are the same, but for noise.";
}

}  // namespace

std::string_view cause_text(ChangeCause cause) {
  constexpr std::array kOthers = {"user time", "system time", "system calls", "waiting"};
  const auto index = static_cast<size_t>(cause);
  return index < kCauses.size() ? kCauses.at(index).label : kOthers.at(index - kCauses.size());
}

Table diff_table(const Diff& diff) {
  Table table{"diff", diff_meta(diff), diff_columns(diff), diff.size, {}, {}};
  table.row = [diff](size_t index) { return diff_row(diff, diff.row(index)); };
  table.sum_from = [diff](size_t first) {
    const Figures change = diff.change_from(first);
    Row row(diff.names.size() + 2 + 2 * diff.figures.size());
    for (const Diff::FigureColumn& column : diff.figures) row.push_back(change.cell(column.figure));
    return row;
  };
  table.legend = diff_legend(diff);
  table.notable = diff.rows_that_differ;
  table.home = diff.home;
  table.annexes = annexes_of(diff);
  return table;
}

std::string gate_failure_text(const Diff& diff, const GateResult& result) {
  const Figure figure = figure_of(result.gate.metric);
  std::string text =
      fmt::format("{} failed: {} went {}", option_of(result.gate), key_of(figure), from_to(diff, figure));
  if (result.cause) text.append("; the cause is ").append(cause_text(*result.cause));
  return text;
}

Error unjudged_gate_error(const GateResult& result) {
  const Error why = mismatch_error(result.mismatch.value(), key_of(figure_of(result.gate.metric)));
  return Error(option_of(result.gate) + " cannot be judged: " + why.what(), why.fix());
}

}  // namespace ktrace::render
