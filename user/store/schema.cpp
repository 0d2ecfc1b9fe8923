#include "store/schema.h"

#include <fmt/format.h>

#include "model/counters.h"

namespace ktrace::store {
namespace {

// A column named after a thing holds the id of that thing; `name`, `dir`, `tool` and the like hold
// ids in `string`. Commands are stored as a shell would need them typed. An image's counters are there
// twice: as columns for SQL, and packed for reports, which read them three times as fast that way.
constexpr std::string_view kTables = R"(
CREATE TABLE run(id INTEGER PRIMARY KEY, host TEXT, boot_id TEXT, kernel TEXT, start TEXT, source TEXT,
  detail TEXT, cwd TEXT, command TEXT, rules_version INT, wall_ns INT, wait_status INT, finished INT,
  all_paths INT, overhead_ns INT, series TEXT, segment INT, start_ns INT, offset_ns INT, cores INT);
CREATE TABLE cost(name TEXT PRIMARY KEY, ns REAL) WITHOUT ROWID;
CREATE TABLE loss(reason TEXT, events INT);
CREATE TABLE warning(message TEXT);
CREATE TABLE failure(id INTEGER PRIMARY KEY, recipe TEXT, dir TEXT, cwd TEXT, command TEXT, wait_status INT, oom INT);
CREATE TABLE string(id INTEGER PRIMARY KEY, value TEXT);
CREATE TABLE program(id INTEGER PRIMARY KEY, path INT, command_hash INT, cut INT, script INT, command TEXT);
CREATE TABLE job(id INTEGER PRIMARY KEY, name INT, dir INT, named_by INT, slots INT);
CREATE TABLE compile(id INTEGER PRIMARY KEY, job INT, name TEXT, kind TEXT, output TEXT, compiler TEXT);
CREATE TABLE package(id INTEGER PRIMARY KEY, name TEXT, named_by TEXT, start_ns INT, wait_status INT, partial INT);
CREATE TABLE image(id INTEGER PRIMARY KEY, job INT, compile INT, package INT, tool INT, start_ns INT, end_ns INT,
  forked INT, execed INT, partial INT, continued INT, counters BLOB, parent INT, program INT, pid INT, ppid INT, cwd INT,
  wait_status INT, calls BLOB, {counters});
CREATE TABLE blame(kind INT, job INT, package INT, tool INT, name INT, origin INT, misses INT, hits INT, sleeps INT,
  miss_ns INT, hit_ns INT, slept_ns INT);
)";

constexpr std::string_view kViews = R"(
CREATE VIEW job_name AS SELECT job.id AS id, n.value AS name, d.value AS dir
  FROM job LEFT JOIN string n ON n.id = job.name LEFT JOIN string d ON d.id = job.dir;
CREATE VIEW recording AS SELECT host, start, kernel, source, detail, command, wall_ns / 1e9 AS wall_s,
  CASE WHEN wait_status & 127 = 0 THEN wait_status >> 8 END AS exit_code, nullif(wait_status & 127, 0) AS signal,
  (SELECT coalesce(sum(events), 0) FROM loss) AS lost, finished AND NOT EXISTS (SELECT 1 FROM loss) AS complete,
  overhead_ns / 1e9 AS overhead_s, series AS id, nullif(segment, 0) AS segment, cores FROM run;
CREATE VIEW package_name AS SELECT package.id AS id, name, series || '-' || package.id AS run,
  package.wait_status AS status FROM package, run;
CREATE VIEW processes AS SELECT t.value AS name, pid, ppid, program.command AS command, c.value AS cwd,
  coalesce(j.name, '(none)') AS recipe, j.dir AS dir, {package}, start_ns / 1e9 AS start_s, end_ns / 1e9 AS end_s,
  CASE WHEN wait_status & 127 = 0 THEN wait_status >> 8 END AS exit_code, nullif(wait_status & 127, 0) AS signal,
  {sums} FROM image LEFT JOIN string t ON t.id = tool LEFT JOIN string c ON c.id = cwd
  LEFT JOIN program ON program.id = image.program LEFT JOIN job_name j ON j.id = image.job {join_package}
  GROUP BY image.id;
CREATE VIEW recipes AS SELECT coalesce(j.name, '(none)') AS name, j.dir AS dir, {package}, {sums}
  FROM image LEFT JOIN job_name j ON j.id = image.job {join_package} GROUP BY 1, 2, p.id;
CREATE VIEW packages AS SELECT coalesce(p.name, '(none)') AS name, p.run AS package_run,
  CASE WHEN status & 127 = 0 THEN status >> 8 END AS exit_code, nullif(status & 127, 0) AS signal, {sums}
  FROM image {join_package} GROUP BY p.id;
CREATE VIEW compiles AS SELECT compile.name AS name, kind, nullif(output, '') AS output, compiler,
  coalesce(j.name, '(none)') AS recipe, j.dir AS dir, {package}, {sums}
  FROM image JOIN compile ON compile.id = image.compile LEFT JOIN job_name j ON j.id = compile.job {join_package}
  GROUP BY compile.id;
)";

std::string counter_columns() {
  std::string columns;
  for (const std::string_view name : kCounterNames) columns.append(columns.empty() ? "" : ", ").append(name);
  return columns;
}

// The counters as SQL aggregates, under the names of their metrics, and the sums that follow from them alone.
std::string sums() {
  constexpr std::string_view kShare = "1.0 * sum(system_tick_ns) / sum(user_tick_ns + system_tick_ns)";
  const std::string share = fmt::format("coalesce({0}, (SELECT {0} FROM image), 0)", kShare);
  std::string sql = fmt::format(
      "sum(forked) AS processes, sum(execed) AS execs, sum(end_ns IS NULL) AS running, "
      "max(partial OR continued) AS partial, sum(run_ns) / 1e9 AS cpu_s, "
      "sum(run_ns) / 1e9 * (1 - {0}) AS user_s, sum(run_ns) / 1e9 * {0} AS system_s, "
      "sum(lookup_ns + io_ns + memory_ns + fault_ns + spawn_ns + exit_ns + other_ns) / 1e9 AS kernel_s",
      share);
  for (const std::string_view name : kCounterNames) {
    if (name == "run_ns" || name == "samples" || name.ends_with("_tick_ns")) continue;
    if (name.ends_with("_ns")) {
      sql += fmt::format(", sum({}) / 1e9 AS {}_s", name, name.substr(0, name.size() - 3));
    } else {
      sql += fmt::format(", {0}({1}) AS {1}", name.starts_with("max_") ? "max" : "sum", name);
    }
  }
  return sql;
}

}  // namespace

std::string schema_sql() {
  return fmt::format("PRAGMA application_id = {}; PRAGMA user_version = {};", kApplicationId,
                     kFormatVersion) +
         fmt::format(fmt::runtime(kTables), fmt::arg("counters", counter_columns())) +
         fmt::format(fmt::runtime(kViews), fmt::arg("sums", sums()),
                     fmt::arg("package", "coalesce(p.name, '(none)') AS package, p.run AS package_run"),
                     fmt::arg("join_package", "LEFT JOIN package_name p ON p.id = image.package"));
}

}  // namespace ktrace::store
