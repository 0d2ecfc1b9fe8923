// The documented SQL views. They use nothing that a plain sqlite3 lacks, and no extension.
#include <fmt/format.h>
#include <fmt/ranges.h>

#include <algorithm>

#include "model/metrics.h"
#include "store/format2/tables.h"

namespace ktrace::store::format2 {
namespace {

// packing.h has the form of `words`. Each step takes one id off the front, and either puts its run of ids in
// its place, or yields its word.
constexpr std::string_view kCommand = R"((WITH RECURSIVE step(rest, word) AS (SELECT words, NULL UNION ALL
  SELECT CASE WHEN CAST(rest AS INT) < 0 THEN value ELSE '' END || substr(rest, instr(rest, ' ') + 1),
    CASE WHEN CAST(rest AS INT) > 0 THEN value END
  FROM step JOIN string ON string.id = abs(CAST(rest AS INT)))
  SELECT coalesce(group_concat(word, ' '), words) FROM step))";

constexpr std::string_view kViews = R"(
CREATE VIEW job_name AS SELECT job.id AS id, n.value AS name, d.value AS dir
  FROM job LEFT JOIN string n ON n.id = job.name LEFT JOIN string d ON d.id = job.dir;
CREATE VIEW package_name AS SELECT package.id AS id, name, series || '-' || package.id AS run,
  package.wait_status AS status FROM package, run;
CREATE VIEW recording AS SELECT host, strftime('%Y-%m-%dT%H:%M:%SZ', start_ns / 1000000000, 'unixepoch') AS start,
  kernel, source, detail, command, wall_ns / 1e9 AS wall_s, {ending},
  (SELECT coalesce(sum(events), 0) FROM loss) AS lost, finished AND NOT EXISTS (SELECT 1 FROM loss) AS complete,
  overhead_ns / 1e9 AS overhead_s, series AS id, nullif(segment, 0) AS segment, cores FROM run;
CREATE VIEW processes AS SELECT t.value AS name, pid, ppid, {command} AS command, c.value AS cwd,
  coalesce(j.name, '(none)') AS recipe, j.dir AS dir, {package}, start_ns / 1e9 AS start_s,
  (start_ns + wall_ns) / 1e9 AS end_s, {ending}, {own_metrics}
  FROM image LEFT JOIN string t ON t.id = tool LEFT JOIN string c ON c.id = cwd
  LEFT JOIN program ON program.id = image.program LEFT JOIN job_name j ON j.id = image.job {join_package};
CREATE VIEW recipes AS SELECT coalesce(j.name, '(none)') AS name, j.dir AS dir, {package}, {metrics}
  FROM image LEFT JOIN job_name j ON j.id = image.job {join_package} GROUP BY 1, 2, p.id;
CREATE VIEW packages AS SELECT coalesce(p.name, '(none)') AS name, p.run AS package_run, {package_ending},
  {metrics} FROM image {join_package} GROUP BY p.id;
CREATE VIEW compiles AS SELECT coalesce(n.value, '') AS name, coalesce(k.value, '') AS kind, o.value AS output,
  coalesce(c.value, '') AS compiler, coalesce(j.name, '(none)') AS recipe, j.dir AS dir, {package}, {metrics}
  FROM image JOIN compile ON compile.id = image.compile LEFT JOIN string n ON n.id = compile.name
  LEFT JOIN string k ON k.id = compile.kind LEFT JOIN string o ON o.id = compile.output
  LEFT JOIN string c ON c.id = compile.compiler LEFT JOIN job_name j ON j.id = compile.job {join_package}
  GROUP BY compile.id;
)";

std::string ending_sql(std::string_view wait_status) {
  return fmt::format("CASE WHEN {0} & 127 = 0 THEN {0} >> 8 END AS exit_code, nullif({0} & 127, 0) AS signal",
                     wait_status);
}

std::string mark_sql(bool Image::*mark) {
  return fmt::format("marks >> {} & 1", std::ranges::find(kImageMarks, mark) - kImageMarks.begin());
}

// With `grouped`, a row of the view is many images.
std::string formula_sql(const Formula& formula, bool grouped) {
  const auto folded = [&](Fold fold, std::string_view column) {
    return fmt::format("{}({})", !grouped ? "" : fold == Fold::peak ? "max" : "sum", column);
  };
  const auto operand = [&](size_t index) { return formula_sql(formula.operands.at(index), grouped); };
  const auto infix = [&](std::string_view sign) {
    return fmt::format("({} {} {})", operand(0), sign, operand(1));
  };
  switch (formula.op) {
    case Formula::Op::total:
      return folded(fold_of(formula.counter), name_of(formula.counter));
    case Formula::Op::grand_total:
      return fmt::format("(SELECT {} FROM image)", formula_sql(total(formula.counter), true));
    case Formula::Op::constant:
      return fmt::format("{}", formula.constant);
    case Formula::Op::add:
      return infix("+");
    case Formula::Op::subtract:
      return infix("-");
    case Formula::Op::multiply:
      return infix("*");
    case Formula::Op::divide:
      return infix("* 1.0 /");
    case Formula::Op::coalesce:
      return fmt::format("coalesce({}, {})", operand(0), operand(1));
    case Formula::Op::property:
      if (formula.property == Property::processes) return folded(Fold::sum, mark_sql(&Image::forked));
      if (formula.property == Property::execs) return folded(Fold::sum, mark_sql(&Image::execed));
      if (formula.property == Property::running) return folded(Fold::sum, "wall_ns IS NULL");
      if (formula.property == Property::partial)
        return folded(Fold::peak, mark_sql(&Image::partial) + " OR " + mark_sql(&Image::continued));
      break;
    case Formula::Op::square_root:
      break;
  }
  throw std::logic_error("SQL cannot compute a metric: give it .in_sql = false");
}

// A script may take the columns of SELECT * by position, so they keep the order that they have always had:
// these, and then the rest in the order of their counters.
size_t place_in_view(const Metric& metric) {
  using enum MetricId;
  constexpr std::array kFirst = {processes, execs, running, partial, cpu_s, user_s, system_s, kernel_s};
  const auto place = static_cast<size_t>(std::ranges::find(kFirst, metric.id) - kFirst.begin());
  const Formula* leaf = &metric.formula;
  while (!leaf->operands.empty()) leaf = leaf->operands.data();
  return place < kFirst.size() ? place : place + static_cast<size_t>(leaf->counter);
}

std::string metrics_sql(bool grouped) {
  std::vector<Metric> ordered(metrics().begin(), metrics().end());
  std::ranges::stable_sort(ordered, {}, place_in_view);
  std::vector<std::string> columns;
  for (const Metric& metric : ordered) {
    if (metric.options.in_sql)
      columns.push_back(fmt::format("{} AS {}", formula_sql(metric.formula, grouped), metric.column.key));
  }
  return fmt::format("{}", fmt::join(columns, ", "));
}

}  // namespace

std::string views_sql() {
  return fmt::format(fmt::runtime(kViews), fmt::arg("metrics", metrics_sql(true)),
                     fmt::arg("own_metrics", metrics_sql(false)), fmt::arg("command", kCommand),
                     fmt::arg("ending", ending_sql("wait_status")),
                     fmt::arg("package_ending", ending_sql("status")),
                     fmt::arg("package", "coalesce(p.name, '(none)') AS package, p.run AS package_run"),
                     fmt::arg("join_package", "LEFT JOIN package_name p ON p.id = image.package"));
}

}  // namespace ktrace::store::format2
