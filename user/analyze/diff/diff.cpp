#include "analyze/diff/diff.h"

#include <cmath>
#include <utility>

#include "analyze/diff/gates.h"
#include "analyze/diff/matching.h"
#include "analyze/sorting.h"
#include "analyze/views.h"
#include "base/text.h"

namespace ktrace::analyze {
namespace {

constexpr auto kVerdictColumns =
    std::to_array<Column>({{"status", Unit::text, true}, {"cause", Unit::text, true}});
constexpr std::string_view kBriefChanges = "processes cpu_s stat open misses hits lookup_s kernel_s";
constexpr auto kSizeKeys =
    std::to_array<std::string_view>({"kernel_s", "lookup_s", "cpu_s", "syscalls", "misses"});

// Where the labels and the metrics are in a view's rows.
struct Layout {
  std::vector<size_t> labels, metrics;

  explicit Layout(const Table& table) {
    for (size_t index = 0; index < table.columns.size(); ++index) {
      const Column& column = table.columns[index];
      if (std::ranges::find(kIdentityKeys, column.key) != kIdentityKeys.end()) labels.push_back(index);
      if (column.unit != Unit::text && column.unit != Unit::id) metrics.push_back(index);
    }
  }
};

std::vector<Column> columns_of(const Table& table, const Layout& layout) {
  std::vector<Column> columns;
  columns.reserve(table.columns.size());
  for (const size_t index : layout.labels) columns.push_back(table.columns[index]);
  columns[0].heading = std::ranges::find(views(), table.view, &View::name)->name;
  columns.insert(columns.begin() + 1, kVerdictColumns.begin(), kVerdictColumns.end());
  for (const std::string_view object : {"old", "new", "change"}) {
    for (const size_t index : layout.metrics) {
      const Column& metric = table.columns[index];
      const bool brief = has_word(kBriefChanges, metric.key) || (table.view == "syscall" && metric.brief);
      columns.push_back({.key = metric.key,
                         .unit = metric.unit,
                         .brief = object == "change" && brief,
                         .object = object,
                         .difference = object == "change"});
    }
  }
  return columns;
}

Value as_value(double number, Unit unit) {
  return unit == Unit::seconds ? Value(number) : Value(static_cast<int64_t>(std::llround(number)));
}

Figures figures_of(const Table& table, const Layout& layout, std::span<const size_t> rows) {
  Figures figures;
  for (const size_t place : rows) {
    const Row row = table.row(place);
    for (const size_t index : layout.metrics) {
      const auto number = as_number(row[index]);
      if (!number) continue;
      const std::string_view key = table.columns[index].key;
      figures[key] = key.starts_with("max_") ? std::max(figures[key], *number) : figures[key] + *number;
    }
  }
  return figures;
}

struct Ranked {
  bool same = false;
  std::array<double, kSizeKeys.size()> sizes{};
  Row row{};
};

Ranked compare_rows(const std::array<Table, 2>& tables, const Layout& layout, const Match& match) {
  const bool added = match[0].empty(), removed = match[1].empty();
  const Figures before = figures_of(tables[0], layout, match[0]),
                after = figures_of(tables[1], layout, match[1]);
  Figures changes;
  for (const auto& [key, number] : removed ? before : after) {
    if (added || removed || before.contains(key))
      changes[key] = removed ? -number : number - (added ? 0 : before.at(key));
  }
  const auto reason = Change(before, after, kRowNoise).reason();
  Ranked ranked{!added && !removed && !reason};
  const Row named = removed ? tables[0].row(match[0][0]) : tables[1].row(match[1][0]);
  for (const size_t index : layout.labels) ranked.row.push_back(named[index]);
  const char* status = added ? "added" : removed ? "removed" : reason ? "changed" : "same";
  ranked.row.insert(ranked.row.begin() + 1, {std::string(status), reason ? Value(reason->cause) : Value()});
  for (const Figures* figures : {&before, &after, &std::as_const(changes)}) {
    for (const size_t index : layout.metrics) {
      const Column& column = tables[0].columns[index];
      const auto found = figures->find(column.key);
      ranked.row.push_back(found == figures->end() ? Value() : as_value(found->second, column.unit));
    }
  }
  for (size_t index = 0; index < kSizeKeys.size(); ++index)
    ranked.sizes.at(index) = std::abs(changes[kSizeKeys.at(index)]);
  return ranked;
}

// Its figures are the new build's.
Meta joined(const Meta& before, const Meta& after, const std::optional<Error>& trouble) {
  Meta meta = after;
  meta.warnings.clear();
  meta.named_share.reset();
  for (const auto& [label, side] : {std::pair{"old", &before}, {"new", &after}}) {
    for (Warning warning : side->warnings) {
      warning.label = label + (warning.label.empty() ? "" : ": " + warning.label);
      meta.warnings.push_back(std::move(warning));
    }
    if (has_failed(*side)) meta.warnings.push_back({.kind = Warning::Kind::build_failed, .label = label});
  }
  meta.recordings.insert(meta.recordings.begin(), before.recordings.begin(), before.recordings.end());
  meta.complete &= before.complete;
  meta.lost += before.lost;
  for (const auto& [reason, events] : before.losses) meta.losses[reason] += events;
  if (trouble) meta.warnings.push_back({Warning::Kind::builds_unlike, {}, {trouble->what()}});
  if (!before.recordings.empty() && !after.recordings.empty() &&
      before.recordings[0].rules_version != after.recordings[0].rules_version)
    meta.warnings.push_back({Warning::Kind::naming_rules_differ});
  return meta;
}

}  // namespace

Diff diff(const store::Recordings& old_ones, const store::Recordings& new_ones, const Query& query,
          std::span<const Gate> gates) {
  const std::array<Table, 2> tables = {report(old_ones, query), report(new_ones, query)};
  std::array<Side, 2> sides = {{{{}, roots_of(old_ones)}, {{}, roots_of(new_ones)}}};
  for (const size_t side : {0U, 1U}) {
    const Table& table = tables.at(side);
    for (size_t index = 0; index < table.size; ++index)
      sides.at(side).rows.push_back(name_of(table, table.row(index)));
  }
  const Layout layout(tables[0]);
  std::vector<Ranked> ranked;
  for (const Match& match : match_rows(sides)) ranked.push_back(compare_rows(tables, layout, match));
  std::ranges::stable_sort(ranked, [](const Ranked& a, const Ranked& b) {
    return std::tie(a.same, b.sizes) < std::tie(b.same, a.sizes);
  });

  const Whole before = whole_of(old_ones, query), after = whole_of(new_ones, query);
  const auto trouble = why_unlike(before, after, [&](Loss loss) {
    return spoilt_by(loss) != Spoils::paths || has_word("dir path", query.view);
  });
  Table table{"diff", joined(tables[0].meta, tables[1].meta, trouble), columns_of(tables[0], layout), 0, {},
              {}};
  table.notable = static_cast<size_t>(std::ranges::count(ranked, false, &Ranked::same));
  if (new_ones.size() == 1 && !new_ones[0]->run().is_live()) table.home = new_ones[0]->run().cwd;
  std::vector<Row> rows;
  rows.reserve(ranked.size());
  for (Ranked& each : ranked) rows.push_back(std::move(each.row));
  Diff result{table_of(std::move(table), std::move(rows), {}, {}), {}, {}};
  add_totals_and_gates(result, before, after, gates);
  result.table.meta.extras.emplace_back("by", query.view);
  return result;
}

}  // namespace ktrace::analyze
