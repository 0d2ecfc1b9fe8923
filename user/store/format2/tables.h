// Format 2: an SQLite file with a table for each kind of fact. The tables are private; views.cpp has the
// stable way in.
//
// Each number is stored once, as a column. Each name, path, word of a command and list of names is stored
// once, in the table `string`, and elsewhere by its id. Each row has a checksum; see checked_tables.h.
//
// One `columns` function describes each table. It is called with a visitor that makes the table, one that
// writes a row and one that reads it, so the three cannot disagree. A reader finds columns by name, and takes
// one that a file lacks as null: a new counter needs no new format.
#pragma once

#include <string>

#include "model/facts.h"
#include "model/run.h"

namespace ktrace::store::format2 {

inline constexpr std::string_view kStringTable = "string", kStringColumns = "value TEXT";
// Each version of a file has a row, whose id is its number in a set of files.
inline constexpr std::string_view kFileTable = "file",
                                  kFileColumns = "path TEXT, size_bytes INT, inode INT, modified_ns INT";

// A blob that many rows may have alike. It is either in `string`, or in the row itself. A row that may yet be
// replaced keeps its own, so that its earlier versions leave nothing behind.
struct SharedBlob {
  Id id = 0;
  std::string own{};
};

// A list of calls or of blamed places.
struct PackedList {
  SharedBlob names, counts;
  std::string times;
};

// These hold a fact in the form in which it is stored. packing.h has the packed forms.
struct RunRow {
  static constexpr std::string_view kTable = "run";
  Id id = 1;
  Run run;
  std::string source, detail, command;
  int64_t measured = 0;
};

struct LossRow {
  static constexpr std::string_view kTable = "loss";
  Id id = 0;
  int64_t kind = 0, events = 0;
};

struct WarningRow {
  static constexpr std::string_view kTable = "warning";
  Id id = 0;
  uint8_t kind = 0;
  std::string numbers, words;
};

struct FailureRow {
  static constexpr std::string_view kTable = "failure";
  Id id = 1;
  Failure failure;
  std::string command;
};

struct ProgramRow {
  static constexpr std::string_view kTable = "program";
  Id id = 0;
  uint64_t command_hash = 0;
  std::string words;
};

struct JobRow : Job {
  static constexpr std::string_view kTable = "job";
};

struct CompileRow : Compile {
  static constexpr std::string_view kTable = "compile";
};

struct PackageRow : Package {
  static constexpr std::string_view kTable = "package";
};

inline constexpr std::array kImageMarks = {&Image::forked, &Image::execed, &Image::partial, &Image::continued,
                                           &Image::oom_killed};

// `wall` is stored for `end`, since it is shorter. The others stand for `cwd`, `calls` and `cpu_readings`.
struct ImageRow : Image {
  static constexpr std::string_view kTable = "image";
  std::optional<Nanos> wall{};
  int marks = 0;  // Bit N is kImageMarks[N].
  Id cwd_name = 0;
  PackedList packed_calls{};
  std::string packed_readings{};
};

struct BlameRow {
  static constexpr std::string_view kTable = "blame";
  Id id = 0, job = 0, package = 0;
  std::string tool;
  PackedList places{};
};

// The next three are never replaced, and the writer numbers them.
struct FileUseRow {
  static constexpr std::string_view kTable = "file_use";
  Id id = 0, job = 0, package = 0;
  Staleness staleness = Staleness::unknown;
  bool guessed = false, compared = false;
  int64_t old_output_ns = 0;
  SharedBlob common_reads{};
  std::string other_reads{}, executed{}, written{}, changed{}, faults{};
};

struct DependenciesRow {
  static constexpr std::string_view kTable = "dependencies";
  Id id = 0, builder = 0, job = 0;
  std::string prerequisites{};
};

struct MemoryRow {
  static constexpr std::string_view kTable = "memory";
  Id id = 0, job = 0, package = 0;
  std::string points{};
};

// `io.value` is a number, or text that is stored in the row. `io.name` is text that is stored in `string`.
void columns(auto& io, RunRow& row) {
  Run& run = row.run;
  io.value("series", run.id);
  io.value("segment", run.segment);
  io.date("start_ns", run.start);
  io.value("offset_ns", run.offset);
  io.value("host", run.host);
  io.value("kernel", run.kernel);
  io.value("cwd", run.cwd);
  io.value("command", row.command);
  io.value("source", row.source);
  io.value("detail", row.detail);
  io.value("measured", row.measured);
  io.value("rules_version", run.rules_version);
  io.value("cores", run.cores);
  io.value("wall_ns", run.wall);
  io.value("wait_status", run.wait_status);
  io.value("overhead_ns", run.overhead);
  io.value("finished", run.finished);
  io.value("rotated", run.rotated);
  io.value("memory_bytes", run.memory_bytes);
  io.value("peak_memory_bytes", run.peak_memory_bytes);
  io.value("peak_memory_ns", run.peak_memory_time);
  io.value("oom_kills", run.oom_kills);
  for (const auto& [name, field] : kCostFields) io.value(name, run.costs.*field);
}

void columns(auto& io, LossRow& row) {
  io.value("kind", row.kind);
  io.value("events", row.events);
}

void columns(auto& io, WarningRow& row) {
  io.value("kind", row.kind);
  io.blob("numbers", row.numbers);
  io.value("words", row.words);
}

void columns(auto& io, FailureRow& row) {
  io.value("recipe", row.failure.recipe);
  io.value("dir", row.failure.dir);
  io.value("cwd", row.failure.cwd);
  io.value("command", row.command);
  io.value("wait_status", row.failure.wait_status);
  io.value("oom", row.failure.oom);
}

void columns(auto& io, ProgramRow& row) {
  io.value("command_hash", row.command_hash);
  io.value("words", row.words);
}

void columns(auto& io, JobRow& row) {
  io.name("name", row.name);
  io.name("dir", row.dir);
  io.choice("kind", row.kind, JobKind::make);
  io.choice("named_by", row.named_by, NamedBy::output);
  io.name("builder", row.builder);
  io.value("slots", row.slots);
  io.value("parent", row.parent);
}

void columns(auto& io, CompileRow& row) {
  io.value("job", row.job);
  io.name("name", row.name);
  io.name("kind", row.kind);
  io.name("output", row.output);
  io.name("compiler", row.compiler);
}

void columns(auto& io, PackageRow& row) {
  io.value("name", row.name);
  io.value("named_by", row.named_by);
  io.value("start_ns", row.start);
  io.value("wait_status", row.wait_status);
  io.value("partial", row.partial);
}

void columns(auto& io, ImageRow& row) {
  io.value("job", row.job);
  io.value("compile", row.compile);
  io.value("package", row.package);
  io.name("tool", row.tool);
  io.value("start_ns", row.start);
  io.value("wall_ns", row.wall);
  io.value("marks", row.marks);
  io.value("parent", row.parent);
  io.value("program", row.program);
  io.value("pid", row.pid);
  io.value("ppid", row.ppid);
  io.value("cwd", row.cwd_name);
  io.value("wait_status", row.wait_status);
  io.value("call_names", row.packed_calls.names);
  io.value("call_counts", row.packed_calls.counts);
  io.blob("call_times", row.packed_calls.times);
  io.blob("cpu_readings", row.packed_readings);
  io.counters(row.counters);
}

void columns(auto& io, BlameRow& row) {
  io.value("job", row.job);
  io.value("package", row.package);
  io.name("tool", row.tool);
  io.value("places", row.places.names);
  io.value("counts", row.places.counts);
  io.blob("times", row.places.times);
}

void columns(auto& io, FileUseRow& row) {
  io.value("job", row.job);
  io.value("package", row.package);
  io.choice("staleness", row.staleness, Staleness::changed);
  io.value("guessed", row.guessed);
  io.value("compared", row.compared);
  io.value("old_output_ns", row.old_output_ns);
  io.value("common_reads", row.common_reads);
  io.blob("other_reads", row.other_reads);
  io.blob("executed", row.executed);
  io.blob("written", row.written);
  io.blob("changed", row.changed);
  io.blob("faults", row.faults);
}

void columns(auto& io, DependenciesRow& row) {
  io.value("builder", row.builder);
  io.value("job", row.job);
  io.blob("prerequisites", row.prerequisites);
}

void columns(auto& io, MemoryRow& row) {
  io.value("job", row.job);
  io.value("package", row.package);
  io.blob("points", row.points);
}

// Instantiates a template with the row of every table.
template <template <typename...> typename Template>
using WithAllRows = Template<RunRow, LossRow, WarningRow, FailureRow, ProgramRow, JobRow, CompileRow,
                             PackageRow, ImageRow, BlameRow, FileUseRow, DependenciesRow, MemoryRow>;

// The statements that make the documented views.
std::string views_sql();

}  // namespace ktrace::store::format2
