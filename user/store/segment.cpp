#include "store/segment.h"

#include <fmt/format.h>

#include "base/text.h"
#include "store/packing.h"
#include "store/recording_file.h"
#include "store/schema.h"

namespace ktrace::store {
namespace {

// Past this size, only the pages that a report reads are checked.
constexpr int64_t kWhollyCheckedBytes = 32 << 20;

Database open_checked(const std::string& path) {
  Database database = open_recording(path);
  // One transaction, so that a recording that is growing reads as it was at one moment.
  database.execute("BEGIN");
  const int64_t version = database.integer("PRAGMA user_version");
  if (version > kFormatVersion) {
    throw Error(fmt::format("{} has format version {}, and this ktrace reads up to {}", path, version,
                            kFormatVersion),
                "upgrade ktrace");
  }
  if (version < 1) throw database.damaged("it has no format version");
  return database;
}

std::string image_query(bool whole) {
  return std::string(
             "SELECT id, job, compile, package, tool, start_ns, end_ns, forked, execed, partial, continued, "
             "counters") +
         (whole ? ", parent, program, pid, ppid, cwd, wait_status, calls" : "") + " FROM image";
}

// Sums and differences of what passes cannot overflow.
Nanos checked_time(const Database& database, int64_t nanoseconds) {
  constexpr int64_t kThirtySixYears = int64_t{1} << 60;
  if (nanoseconds <= -kThirtySixYears || nanoseconds >= kThirtySixYears)
    throw database.damaged("a time makes no sense");
  return Nanos(nanoseconds);
}

std::optional<int> narrow(std::optional<int64_t> value) {
  return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

}  // namespace

Segment::Segment(const std::string& path)
    : database_(open_checked(path)),
      string_(database_, "SELECT value FROM string WHERE id = ?"),
      image_(database_, image_query(true) + " WHERE id = ?"),
      compile_(database_, "SELECT job, name, kind, output, compiler FROM compile WHERE id = ?"),
      program_(database_, "SELECT command_hash, command FROM program WHERE id = ?") {
  read_run();
  if (run_.format >= 2) read_failure();
}

void Segment::check() const {
  if (database_.bytes() > kWhollyCheckedBytes) return;
  Statement check(database_, "PRAGMA quick_check(1)");
  if (!check.step() || check.text() != "ok") throw database_.damaged("its pages do not fit together");
}

// A report may have hundreds of these open.
void Segment::release_memory() { sqlite3_db_release_memory(database_.get()); }

Id Segment::last_id(const std::string& table) const {
  return database_.integer("SELECT max(id) FROM " + table);
}

void Segment::read_run() {
  Statement row(
      database_,
      "SELECT host, boot_id, kernel, series, source, detail, cwd, command, rules_version, wall_ns, "
      "wait_status, finished, all_paths, overhead_ns, segment, start_ns, offset_ns, cores FROM run");
  if (!row.step()) throw database_.damaged("it does not say what was run");
  for (std::string* field :
       {&run_.host, &run_.boot_id, &run_.kernel, &run_.id, &run_.source, &run_.detail, &run_.cwd}) {
    *field = row.text();
  }
  run_.command = split_shell_line(row.text());
  run_.rules_version = static_cast<int>(row.integer());
  run_.wall = checked_time(database_, row.integer());
  run_.wait_status = narrow(row.maybe_integer());
  const int64_t finished = row.integer();  // 2 if it was rotated.
  run_.finished = finished != 0;
  run_.rotated = finished == 2;
  run_.all_paths = row.integer() != 0;
  if (const auto overhead = row.maybe_integer()) run_.overhead = checked_time(database_, *overhead);
  run_.segment = row.integer();
  run_.start = Nanos(row.integer());
  checked_time(database_, run_.start.count() / 4);  // Within 146 years of 1970.
  run_.offset = checked_time(database_, row.integer());
  run_.cores = static_cast<int>(row.integer());
  run_.format = database_.integer("PRAGMA user_version");
  for (Statement cost(database_, "SELECT name, ns FROM cost"); cost.step();) {
    const std::string_view name = cost.text();
    for (const auto& [known, field] : kCostFields) {
      if (known == name) run_.costs.*field = cost.real();
    }
  }
  for (Statement loss(database_, "SELECT reason, events FROM loss"); loss.step();) {
    const Loss kind = loss_with_reason(loss.text());
    run_.lost[kind] += loss.integer();
  }
  for (Statement warning(database_, "SELECT message FROM warning"); warning.step();) {
    run_.warnings.emplace_back(warning.text());
  }
}

void Segment::read_failure() {
  Statement row(database_, "SELECT recipe, dir, cwd, command, wait_status, oom FROM failure");
  if (!row.step()) return;
  Failure& failure = run_.failure.emplace();
  for (std::string* field : {&failure.recipe, &failure.dir, &failure.cwd}) *field = row.text();
  failure.argv = split_shell_line(row.text());
  failure.wait_status = static_cast<int>(row.integer());
  if (const auto oom = row.maybe_integer()) failure.oom = *oom != 0;
}

void Segment::for_each_job(const std::function<void(const Job&)>& visit) {
  Job job;
  const std::string slots = run_.format >= 2 ? "slots" : "0";
  for (Statement row(database_, "SELECT id, name, dir, named_by, " + slots + " FROM job ORDER BY id");
       row.step();) {
    job.id = row.integer();
    for (std::string* field : {&job.name, &job.dir, &job.named_by}) *field = string(row.integer());
    job.slots = static_cast<size_t>(row.integer());
    visit(job);
  }
  release_memory();
}

void Segment::for_each_package(const std::function<void(Package&&)>& visit) {
  for (Statement row(database_, "SELECT id, name, named_by, start_ns, wait_status, partial FROM package");
       row.step();) {
    visit({row.integer(), std::string(row.text()), std::string(row.text()),
           checked_time(database_, row.integer()), narrow(row.maybe_integer()), row.integer() != 0});
  }
}

const std::string& Segment::string(Id id) {
  const auto [entry, added] = strings_.try_emplace(id);
  if (added && id != 0) {
    if (!string_.bind(id).step()) throw database_.damaged("a name is missing");
    entry->second = string_.text();
    string_.reset();
  }
  return entry->second;
}

void Segment::read_image(Statement& row, bool whole, Image& image) {
  image.id = row.integer();
  image.job = row.integer();
  image.compile = row.integer();
  image.package = row.integer();
  image.tool = string(row.integer());
  image.start = checked_time(database_, row.integer());
  const auto end = row.maybe_integer();
  image.end = end ? std::optional(checked_time(database_, *end)) : std::nullopt;
  for (bool* mark : {&image.forked, &image.execed, &image.partial, &image.continued})
    *mark = row.integer() != 0;
  const auto counters = unpack_counters(row.text());
  if (!counters) throw database_.damaged("a process's counters make no sense");
  image.counters = *counters;
  if (!whole) return;
  image.parent = row.integer();
  image.program = row.integer();
  image.pid = static_cast<int>(row.integer());
  image.ppid = narrow(row.maybe_integer());
  image.cwd = string(row.integer());
  image.wait_status = narrow(row.maybe_integer());
  image.calls.clear();
  for (std::string_view packed = row.text(); !packed.empty();) {
    const auto next = [&] {
      const auto number = unpack_number(packed);
      if (!number) throw database_.damaged("a process's counts are cut short");
      return *number;
    };
    const Id name = next();
    const Syscall*& call = calls_[name];
    if (call == nullptr) call = &syscall_named(string(name));
    image.calls.push_back({call, next(), next(), Nanos(next()), Nanos(next())});
  }
}

void Segment::for_each_image(bool whole, const std::function<bool(Image&)>& visit) {
  Image image;
  for (Statement row(database_, image_query(whole) + " ORDER BY id"); row.step();) {
    read_image(row, whole, image);
    if (!visit(image)) break;
  }
  release_memory();
}

void Segment::for_each_blame(const std::function<void(const Blame&)>& visit) {
  Blame blame;
  for (Statement row(
           database_,
           "SELECT kind, job, package, tool, name, origin, misses, hits, sleeps, miss_ns, hit_ns, slept_ns "
           "FROM blame");
       row.step();) {
    const int64_t kind = row.integer();
    if (kind < 0 || kind > static_cast<int64_t>(Blame::Kind::mount))
      throw database_.damaged("a lookup is of no known kind");
    blame.kind = static_cast<Blame::Kind>(kind);
    blame.job = row.integer();
    blame.package = row.integer();
    for (std::string* field : {&blame.tool, &blame.name, &blame.origin}) *field = string(row.integer());
    blame.sums = {row.integer(),        row.integer(),        row.integer(),
                  Nanos(row.integer()), Nanos(row.integer()), Nanos(row.integer())};
    visit(blame);
  }
  release_memory();
}

std::optional<Image> Segment::image(Id id) {
  std::optional<Image> image;
  if (image_.bind(id).step()) read_image(image_, true, image.emplace());
  image_.reset();
  return image;
}

std::optional<Compile> Segment::compile(Id id) {
  if (!compile_.bind(id).step()) return std::nullopt;
  Compile compile;
  compile.id = id;
  compile.job = compile_.integer();
  for (std::string* field : {&compile.name, &compile.kind, &compile.output, &compile.compiler})
    *field = compile_.text();
  compile_.reset();
  return compile;
}

std::optional<StoredCommand> Segment::command(Id program) {
  std::optional<StoredCommand> command;
  if (program_.bind(program).step())
    command = {static_cast<uint64_t>(program_.integer()), split_shell_line(program_.text())};
  program_.reset();
  return command;
}

}  // namespace ktrace::store
