// Plants a build as a stream of events, plays it through the pipeline into real files, and opens those.
#pragma once

#include <set>

#include "base/text.h"
#include "model/table.h"
#include "record/file_destination.h"
#include "record/segment_folder.h"
#include "replay/play.h"
#include "replay/stream_builder.h"
#include "store/catalog.h"
#include "stored_facts.h"

namespace ktrace {

// Its first process runs `command` in /src. Time passes only as processes use the CPU, one at a time.
class PlantedBuild {
 public:
  Run run;  // Describes the stream.

  explicit PlantedBuild(std::string_view command = "make", std::vector<std::string> variables = {}) {
    run.host = "planted";
    run.cwd = "/src";
    run.command = {split_shell_line(command).at(0)};
    run.detail = Detail::full;
    run.measured = measures_of(run.source, run.detail, false);
    run.cores = 1;
    run.wait_status = 0;
    add(kFirstProcess, Forked{});
    add(kFirstProcess, ChangedDirectory{run.cwd});
    exec(kFirstProcess, command, std::move(variables));
  }

  void add(ProcessKey process, decltype(Event::what) what) {
    builder_.add({process, static_cast<int>(process) + 100, run.wall, std::move(what)});
  }

  ProcessKey spawn(ProcessKey parent, std::string_view command, std::optional<MakeJob> job = {},
                   std::vector<std::string> variables = {}) {
    add(++last_process_, Forked{parent, std::move(job)});
    exec(last_process_, command, std::move(variables));
    return last_process_;
  }

  // A child of the first process, which is a make.
  ProcessKey recipe(const std::string& target, std::string_view command,
                    std::vector<std::string> variables = {}) {
    return spawn(kFirstProcess, command, MakeJob{false, target}, std::move(variables));
  }

  void count(ProcessKey process, Counter counter, int64_t amount) {
    UsageDelta used;
    used.counters.add(counter, amount);
    add(process, std::move(used));
  }

  void work(ProcessKey process, Nanos cpu) {
    run.wall += cpu;
    count(process, Counter::run_ns, cpu.count());
  }

  // `cpu` is of all the calls together.
  void call(ProcessKey process, std::string_view name, int64_t calls, Nanos cpu, int64_t errors = 0) {
    UsageDelta used{{}, {{&syscall_named(name), calls, errors, cpu, {}}}};
    used.counters.add(Counter::syscalls, calls);
    count_lookup(used.counters, used.calls[0], false);
    count_time(used.counters, used.calls[0], false);
    add(process, std::move(used));
    work(process, cpu);
  }

  // Only the event that blame reads. `call` adds the counts.
  void look_up(ProcessKey process, Family family, const std::string& path, Outcome outcome,
               Nanos slept = {}) {
    add(process, LookedUp{path, std::nullopt, family, outcome, 1, kLookupCpu, slept});
  }

  void exit(ProcessKey process, int wait_status = 0) {
    add(process, ThreadExited{wait_status});
    add(process, ThreadGone{});
  }

  // Takes 50 ms, and looks for each header in each useless directory before it finds it in /src/include.
  void compile(const std::string& stem, int useless_dirs, int headers) {
    std::string command = "gcc -c " + stem + ".c -o " + stem + ".o";
    for (int dir = 0; dir < useless_dirs; ++dir) command += " -I/src/unused" + std::to_string(dir);
    const ProcessKey gcc = recipe(stem + ".o", command + " -Iinclude");
    for (int header = 0; header < headers; ++header) {
      const std::string name = "/h" + std::to_string(header) + ".h";
      for (int dir = 0; dir < useless_dirs; ++dir)
        look_up(gcc, Family::open, "/src/unused" + std::to_string(dir) + name, Outcome::miss);
      look_up(gcc, Family::open, "include" + name, Outcome::hit);
    }
    const int64_t misses = int64_t{useless_dirs} * headers;
    call(gcc, "openat", misses + headers, kLookupCpu * (misses + headers), misses);
    work(gcc, std::chrono::milliseconds(50) - kLookupCpu * (misses + headers));
    exit(gcc);
  }

  // Ends the build, if it has not ended.
  const std::string& stream_path() {
    if (!stream_path_.empty()) return stream_path_;
    exit(kFirstProcess, run.wait_status.value_or(0));
    stream_path_ = folder_.file("stream");
    builder_.write(stream_path_, run);
    return stream_path_;
  }

  replay::PlayResult play_into(record::Destination& destination, const replay::PlayOptions& options) {
    return replay::play(replay::Stream(stream_path()), options, destination);
  }

  // Into a folder of segments if the options have a segment time, and else into one file.
  store::Recordings play(const replay::PlayOptions& options = {}, record::FolderOptions folder = {}) {
    folder.path = new_path();
    if (options.segment_time) {
      record::SegmentFolder segments(folder);
      play_into(segments, options);
    } else {
      record::FileDestination file(folder.path);
      play_into(file, options);
      file.file().keep();
    }
    return store::open_recordings({folder.path});
  }

  std::string new_path() { return folder_.file("played" + std::to_string(++plays_)); }

  static constexpr std::chrono::microseconds kLookupCpu{2};

 private:
  void exec(ProcessKey process, std::string_view command, std::vector<std::string> variables) {
    const std::vector<std::string> argv = split_shell_line(command);
    add(process,
        Executed{.path = argv.at(0), .file_name = "", .argv = argv, .variables = std::move(variables)});
  }

  static std::pair<std::string, std::string> mount_of(const std::string& path) {
    if (path.starts_with("/nfs/")) return {"/nfs", "nfs4"};
    return {"/", "ext4"};
  }

  TemporaryFolder folder_;
  replay::StreamBuilder builder_{{}, {"PATH", "LD_LIBRARY_PATH", "MAKEFLAGS"}, mount_of};
  ProcessKey last_process_ = kFirstProcess;
  std::string stream_path_;
  int plays_ = 0;
};

// The sum of a column of whole numbers.
inline int64_t column_sum(const Table& table, std::string_view key) {
  int64_t sum = 0;
  for (size_t index = 0; index < table.size; ++index)
    sum += static_cast<int64_t>(as_number(table.row(index)[table.column(key)]).value_or(0));
  return sum;
}

inline std::multiset<Value> column_values(const Table& table, std::string_view key) {
  std::multiset<Value> values;
  for (size_t index = 0; index < table.size; ++index) values.insert(table.row(index)[table.column(key)]);
  return values;
}

}  // namespace ktrace
