#include "store/recording.h"

#include <fmt/core.h>

#include <cerrno>
#include <filesystem>
#include <map>
#include <set>

#include "base/files.h"
#include "base/text.h"
#include "store/output_file.h"
#include "store/schema.h"

namespace ktrace {
namespace {

constexpr const char* kRecordFix = "name a file that `ktrace -- CMD` wrote";

// Past this size, only the pages that a report reads are checked.
constexpr int64_t kWhollyCheckedBytes = 32 << 20;

Database open_checked(const std::string& path) {
  if (access(path.c_str(), R_OK) != 0) throw system_error("cannot read " + path, errno, kRecordFix);
  if (!looks_like_recording(open_regular(path))) throw Error(path + " is not a ktrace recording", kRecordFix);
  Database database(path, false);
  // One transaction, so that a recording that is growing reads as it was at one moment.
  database.execute("BEGIN");
  const int64_t version = database.integer("PRAGMA user_version");
  if (version > kFormatVersion) {
    throw Error(fmt::format("{} has format version {}, and this ktrace reads up to {}", path, version,
                            kFormatVersion),
                "upgrade ktrace");
  }
  if (version < 1) throw database.damaged("it has no format version");
  if (database.integer("PRAGMA page_count") * database.integer("PRAGMA page_size") <= kWhollyCheckedBytes) {
    Statement check(database, "PRAGMA quick_check(1)");
    if (!check.step() || check.text() != "ok") throw database.damaged("its pages do not fit together");
  }
  return database;
}

std::string image_query(bool whole) {
  return std::string("SELECT id, job, compile, tool, start_ns, end_ns, forked, execed, counters") +
         (whole ? ", parent, program, pid, ppid, cwd, wait_status, calls" : "") + " FROM image";
}

std::optional<int> narrow(std::optional<int64_t> value) {
  return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (const auto& entry : std::filesystem::directory_iterator(folder, error)) {
    if (entry.path().extension() == ".db") files.push_back(entry.path());
  }
  if (error) throw system_error("cannot read " + folder, error.value());
  if (files.empty()) throw Error(folder + " holds no *.db recording", kRecordFix);
  std::ranges::sort(files);
  return files;
}

}  // namespace

Recording::Recording(const std::string& path)
    : database_(open_checked(path)),
      string_(database_, "SELECT value FROM string WHERE id = ?"),
      image_(database_, image_query(true) + " WHERE id = ?"),
      compile_(database_, "SELECT job, name, kind, output, compiler FROM compile WHERE id = ?"),
      program_(database_, "SELECT command_hash, command FROM program WHERE id = ?") {
  read_run();
  read_jobs();
}

void Recording::read_run() {
  Statement row(database_,
                "SELECT host, boot_id, kernel, start, source, detail, cwd, command, rules_version, wall_ns, "
                "wait_status, finished, all_paths, overhead_ns FROM run");
  if (!row.step()) throw database_.damaged("it does not say what was run");
  for (std::string* field :
       {&run_.host, &run_.boot_id, &run_.kernel, &run_.start, &run_.source, &run_.detail, &run_.cwd}) {
    *field = row.text();
  }
  run_.command = split_shell_line(row.text());
  run_.rules_version = static_cast<int>(row.integer());
  run_.wall = Nanos(row.integer());
  run_.wait_status = narrow(row.maybe_integer());
  run_.finished = row.integer() != 0;
  run_.all_paths = row.integer() != 0;
  if (const auto overhead = row.maybe_integer()) run_.overhead = Nanos(*overhead);
  for (Statement cost(database_, "SELECT name, ns FROM cost"); cost.step();) {
    const std::string_view name = cost.text();
    for (const auto& [known, field] : kCostFields) {
      if (known == name) run_.costs.*field = cost.real();
    }
  }
  for (Statement loss(database_, "SELECT reason, events FROM loss"); loss.step();) {
    const std::string reason(loss.text());
    run_.lost[reason] = loss.integer();
  }
  for (Statement warning(database_, "SELECT message FROM warning"); warning.step();) {
    run_.warnings.emplace_back(warning.text());
  }
}

void Recording::read_jobs() {
  // Ids are dense, but for those that a full disk lost, each of which was counted.
  const int64_t most = database_.integer("SELECT count(*) FROM job") + (1 << 24);
  distinct_jobs_.push_back({0, std::string(kNoRow), "", ""});
  std::map<std::array<Id, 3>, uint32_t> places;
  for (Statement row(database_, "SELECT id, name, dir, named_by FROM job ORDER BY id"); row.step();) {
    const Id id = row.integer();
    if (id < 1 || id > most) throw database_.damaged("a job has an impossible id");
    const std::array<Id, 3> key = {row.integer(), row.integer(), row.integer()};
    const auto [place, added] = places.try_emplace(key, static_cast<uint32_t>(distinct_jobs_.size()));
    if (added) distinct_jobs_.push_back({place->second, string(key[0]), string(key[1]), string(key[2])});
    job_places_.resize(static_cast<size_t>(id) + 1);
    job_places_.back() = place->second;
  }
}

const Job& Recording::job(Id id) const {
  const auto index = static_cast<size_t>(id);
  return distinct_jobs_[index < job_places_.size() ? job_places_[index] : 0];
}

const std::string& Recording::string(Id id) {
  const auto [entry, added] = strings_.try_emplace(id);
  if (added && id != 0) {
    if (!string_.bind(id).step()) throw database_.damaged("a name is missing");
    entry->second = string_.text();
    string_.reset();
  }
  return entry->second;
}

void Recording::read_image(Statement& row, bool whole, Image& image) {
  image.id = row.integer();
  image.job = row.integer();
  image.compile = row.integer();
  image.tool = string(row.integer());
  image.start = Nanos(row.integer());
  const auto end = row.maybe_integer();
  image.end = end ? std::optional(Nanos(*end)) : std::nullopt;
  image.forked = row.integer() != 0;
  image.execed = row.integer() != 0;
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

void Recording::for_each_image(bool whole, const std::function<void(const Image&)>& visit) {
  Image image;
  for (Statement row(database_, image_query(whole) + " ORDER BY id"); row.step();) {
    read_image(row, whole, image);
    visit(image);
  }
}

void Recording::for_each_blame(const std::function<void(const Blame&)>& visit) {
  Blame blame;
  for (Statement row(database_,
                     "SELECT kind, job, tool, name, origin, misses, hits, sleeps, miss_ns, hit_ns, slept_ns "
                     "FROM blame");
       row.step();) {
    blame.kind = static_cast<Blame::Kind>(row.integer());
    blame.job = row.integer();
    for (std::string* field : {&blame.tool, &blame.name, &blame.origin}) *field = string(row.integer());
    blame.sums = {row.integer(),        row.integer(),        row.integer(),
                  Nanos(row.integer()), Nanos(row.integer()), Nanos(row.integer())};
    visit(blame);
  }
}

Image Recording::image(Id id) {
  Image image;
  if (image_.bind(id).step()) read_image(image_, true, image);
  image_.reset();
  return image;
}

Compile Recording::compile(Id id) {
  Compile compile{id, 0, "(unknown)", "", "", ""};
  if (compile_.bind(id).step()) {
    compile.job = compile_.integer();
    for (std::string* field : {&compile.name, &compile.kind, &compile.output, &compile.compiler}) {
      *field = compile_.text();
    }
  }
  compile_.reset();
  return compile;
}

std::optional<Recording::Command> Recording::command(Id program) {
  std::optional<Command> command;
  if (program_.bind(program).step())
    command = {static_cast<uint64_t>(program_.integer()), split_shell_line(program_.text())};
  program_.reset();
  return command;
}

Recordings open_recordings(const std::vector<std::string>& paths) {
  Recordings recordings;
  std::set<std::filesystem::path> seen;
  for (const std::string& path : paths) {
    std::error_code ignored;
    for (const std::string& file :
         std::filesystem::is_directory(path, ignored) ? files_in(path) : std::vector{path}) {
      // A file that is named twice is still one build.
      const auto real = std::filesystem::canonical(file, ignored);
      if (real.empty() || seen.insert(real).second) recordings.push_back(std::make_shared<Recording>(file));
    }
  }
  return recordings;
}

}  // namespace ktrace
