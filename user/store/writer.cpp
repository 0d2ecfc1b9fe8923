#include "store/writer.h"

#include <fmt/format.h>

#include "base/text.h"
#include "store/packing.h"
#include "store/schema.h"

namespace ktrace::store {
namespace {

constexpr size_t kStringCacheBytes = 4 << 20;
constexpr size_t kStringOverheadBytes = 96;
constexpr size_t kImageColumns = 19 + kCounterNames.size();

std::string upsert(const std::string& table, size_t columns) {
  std::string sql = "INSERT OR REPLACE INTO " + table + " VALUES (?";
  for (size_t column = 1; column < columns; ++column) sql += ",?";
  return sql + ")";
}

std::optional<Id> or_null(Id id) { return id == 0 ? std::nullopt : std::optional(id); }

}  // namespace

// Nothing is synced: that would make the build wait for its own disk, and a killed writer loses
// nothing without it.
Database Writer::create(const std::string& path) {
  Database database(path, Database::Use::write);
  database.execute("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
  if (database.integer("PRAGMA user_version") == 0) database.execute("BEGIN;" + schema_sql() + "COMMIT");
  return database;
}

Writer::Writer(const std::string& path, const Run& run)
    : database_(create(path)),
      string_(database_, upsert("string", 2)),
      program_(database_, upsert("program", 6)),
      image_(database_, upsert("image", kImageColumns)),
      job_(database_, upsert("job", 5)),
      compile_(database_, upsert("compile", 6)),
      package_(database_, upsert("package", 6)),
      blame_(database_, upsert("blame", 12)) {
  write({}, run);
  // Only now, so that the file opens even if it is parted from its log.
  // The read opens the WAL, by name, before the build has had a chance to delete anything.
  database_.execute("PRAGMA journal_mode = WAL; SELECT 1 FROM run");
}

void Writer::write(std::span<const Fact> facts, const Run& run) {
  try {
    database_.execute("BEGIN");
    for (const Fact& fact : facts) std::visit([this](const auto& each) { put(each); }, fact);
    put(run);
    database_.execute("COMMIT");
  } catch (const Error&) {
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    for (Statement* statement : {&string_, &program_, &image_, &job_, &compile_, &package_, &blame_})
      statement->reset();
    forget_strings();
    throw;
  }
}

// If this fails, for a full disk or a reader in the way, the log stays beside the file and is still read.
void Writer::close() {
  sqlite3_exec(database_.get(), "PRAGMA journal_mode = MEMORY", nullptr, nullptr, nullptr);
}

int64_t Writer::bytes() const { return database_.bytes(); }

void Writer::limit_log(int64_t bytes) {
  database_.execute(fmt::format("PRAGMA wal_autocheckpoint = {}; PRAGMA journal_size_limit = {}",
                                std::max<int64_t>(bytes / database_.integer("PRAGMA page_size"), 1), bytes));
}

void Writer::forget_strings() {
  strings_.clear();
  call_names_.clear();
  string_bytes_ = 0;
}

std::optional<Id> Writer::intern(const std::string& text) {
  if (text.empty()) return std::nullopt;
  if (const auto found = strings_.find(text); found != strings_.end()) return found->second;
  if (string_bytes_ > kStringCacheBytes) forget_strings();
  string_.bind(++last_string_, text).step();
  string_bytes_ += text.size() + kStringOverheadBytes;
  return strings_[text] = last_string_;
}

void Writer::put(const Program& program) {
  const std::string command = shell_line(program.argv);
  program_
      .bind(program.id, intern(program.path), static_cast<int64_t>(program.command_hash), program.argv_cut,
            program.script, command)
      .step();
}

void Writer::put(const Image& image) {
  std::string calls;
  for (const CallCount& count : image.calls) {
    auto name = call_names_.find(count.call);
    if (name == call_names_.end()) {
      const Id id = intern(count.call->name).value_or(0);
      name = call_names_.emplace(count.call, id).first;
    }
    for (const int64_t number :
         {name->second, count.calls, count.errors, count.cpu.count(), count.wait.count()})
      pack_number(calls, number);
  }
  std::string counters;
  pack_counters(counters, image.counters);
  image_.bind(image.id, or_null(image.job), or_null(image.compile), or_null(image.package),
              intern(image.tool), image.start.count(),
              image.end ? std::optional(image.end->count()) : std::nullopt, image.forked, image.execed,
              image.partial, image.continued, Blob{counters}, or_null(image.parent), or_null(image.program),
              image.pid, image.ppid, intern(image.cwd), image.wait_status, Blob{calls});
  for (size_t index = 0; index < kCounterNames.size(); ++index)
    image_.bind(image.counters[static_cast<Counter>(index)]);
  image_.step();
}

void Writer::put(const Job& job) {
  job_.bind(job.id, intern(job.name), intern(job.dir), intern(job.named_by), static_cast<int64_t>(job.slots))
      .step();
}

void Writer::put(const Compile& compile) {
  compile_
      .bind(compile.id, or_null(compile.job), compile.name, compile.kind, compile.output, compile.compiler)
      .step();
}

void Writer::put(const Package& package) {
  package_
      .bind(package.id, package.name, package.named_by, package.start.count(), package.wait_status,
            package.partial)
      .step();
}

void Writer::put(const Blame& blame) {
  const Blame::Sums& sums = blame.sums;
  blame_
      .bind(static_cast<int64_t>(blame.kind), or_null(blame.job), or_null(blame.package), intern(blame.tool),
            intern(blame.name), intern(blame.origin), sums.misses, sums.hits, sums.sleeps,
            sums.miss_cpu.count(), sums.hit_cpu.count(), sums.slept.count())
      .step();
}

void Writer::put(const Run& run) {
  const std::string command = shell_line(run.command), start = utc_text(run.start);
  const int finished = !run.finished ? 0 : run.rotated ? 2 : 1;
  Statement(database_, upsert("run", 20))
      .bind(1, run.host, run.boot_id, run.kernel, start, run.source, run.detail, run.cwd, command,
            run.rules_version, run.wall.count(), run.wait_status, finished, run.all_paths,
            run.overhead ? std::optional(run.overhead->count()) : std::nullopt, run.id, run.segment,
            run.start.count(), run.offset.count(), run.cores)
      .step();
  if (const auto& failure = run.failure) {
    Statement(database_, upsert("failure", 7))
        .bind(1, failure->recipe, failure->dir, failure->cwd, shell_line(failure->argv), failure->wait_status,
              failure->oom)
        .step();
  }
  for (const auto& [name, field] : kCostFields) {
    if (run.costs.*field != 0)
      Statement(database_, upsert("cost", 2)).bind(name, Real{run.costs.*field}).step();
  }
  database_.execute("DELETE FROM loss WHERE 1; DELETE FROM warning WHERE 1");
  for (const auto& [reason, events] : run.lost) {
    if (events > 0) Statement(database_, upsert("loss", 2)).bind(reason_of(reason), events).step();
  }
  for (const std::string& warning : run.warnings)
    Statement(database_, upsert("warning", 1)).bind(warning).step();
}

}  // namespace ktrace::store
