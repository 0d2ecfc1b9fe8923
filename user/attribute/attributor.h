// Events in, facts out: tracks images, gives each its job, its compiler invocation and its package,
// blames its lookups, and adds up each job's files and memory.
#pragma once

#include <memory>
#include <set>
#include <unordered_map>

#include "attribute/blame.h"
#include "attribute/build_files.h"
#include "attribute/builders/builder.h"
#include "attribute/compilers.h"
#include "attribute/count_estimator.h"
#include "attribute/failure.h"
#include "attribute/files/file_ledger.h"
#include "attribute/masking/late_paths.h"
#include "attribute/memory_meter.h"
#include "attribute/outputs/output_namer.h"
#include "attribute/packager.h"
#include "model/run.h"
#include "track/tracker.h"

namespace ktrace::attribute {

// Stored with each recording. Raise it when the same events would get other names.
inline constexpr int kRulesVersion = 2;

// Whose files are recorded. A live recorder leaves out the host's own work, which is under no builder and in
// no package.
enum class FileScope : uint8_t { none, builds, all };

class Attributor {
 public:
  // No fact reaches `sink` before it has been masked.
  Attributor(Nanos origin, FactSink sink, BuildFiles files, BlameOptions blame, PackageRules rules,
             Masker& masker, FileScope file_scope = FileScope::none);
  Attributor(const Attributor&) = delete;
  Attributor& operator=(const Attributor&) = delete;
  ~Attributor() = default;

  void apply(const Event& event);

  // Passes on the facts of live processes, which are otherwise held until they end. After the `last` time, no
  // event may follow.
  void publish(Nanos now, bool last);

  // Live processes count from `now`. Call it straight after `publish`.
  void begin_segment(Nanos now);

  // Repeats the facts that the live images refer to, for a new segment or after a loss.
  void repeat();

  void set_rules(PackageRules rules) { packager_.set_rules(std::move(rules)); }

  Packager& packager() { return packager_; }
  track::Tracker& tracker() { return tracker_; }
  // Why the first process failed. Nothing if it did not, or has not been seen to end.
  std::optional<Failure> failure();
  [[nodiscard]] const MemoryMeter& memory() const { return memory_; }
  // Those of the current segment. Only the first few have a warning.
  [[nodiscard]] int64_t oom_kills() const { return oom_kills_; }
  [[nodiscard]] const Warnings& oom_warnings() const { return oom_warnings_; }
  // The programs seen that hand their work to a server.
  [[nodiscard]] const std::set<std::string>& server_clients() const { return server_clients_; }

 private:
  // What attribution knows of one live process.
  struct ProcessContext {
    std::shared_ptr<Builder> builder;        // Set if the process is a builder.
    std::shared_ptr<RecipeCommand> command;  // The innermost command that the process runs under.
    std::weak_ptr<Builder> command_builder;  // The builder that started `command`.
    std::shared_ptr<Compile> compile;
    bool compile_unclear = false;  // A child's arguments may yet show the kind of the compile.
    bool leads_command = false;    // The builder itself forked this process.
    LookupState lookups;
    FileState files;
    OutputState output;
    Membership membership;
    ProcessKey parent = 0;
    FailureTrail failures;
    LatePaths late_paths;
    std::string env_script;  // The script that its `#!/usr/bin/env` is about to hand to an interpreter.
  };

  void on_fork(track::Process& child, ProcessContext& context, const Forked& forked, Nanos time);
  void on_exec(track::Process& process, ProcessContext& context, const Executed& executed, Nanos time);
  std::shared_ptr<Builder> find_builder(const track::Process& process, const ProcessContext& context,
                                        const Executed& executed, Nanos time);
  std::shared_ptr<Builder> start_builder(const BuilderType& type, const track::Process& process,
                                         const ProcessContext& context, const Executed* executed, Nanos time);
  void set_builder(track::Process& process, ProcessContext& context, std::shared_ptr<Builder> builder,
                   Nanos time);
  // Gives the words of the compiler's @files.
  std::vector<std::string> find_compile(track::Process& process, ProcessContext& context,
                                        const Executed& executed, Nanos time);
  void before_event(const Event& event);
  void on_exit(const track::Process& process, ProcessContext& context, const Event& event);
  [[nodiscard]] std::optional<Event> as_script_of_env(const Event& event) const;
  void dispatch(const Event& event);
  void on_file_touched(const track::Process& process, ProcessContext& context, const FileTouched& touched,
                       Nanos time);
  static void note_output(const ProcessContext& context, std::string_view path);
  [[nodiscard]] bool records_files(Id job, Id package) const;
  // Nothing if the process's files are not recorded.
  std::optional<FileUser> file_user(const track::Process& process, ProcessContext& context, Nanos time) const;
  void note_oom_kill(const track::Process& victim, const ProcessContext& context, ProcessKey key);

  Masker& masker_;
  FactSink sink_;
  track::Tracker tracker_;
  Blamer blamer_;
  Packager packager_;
  CountEstimator estimator_;
  BuildFiles files_;
  FileScope file_scope_;
  FileLedger file_ledger_{files_, sink_};
  MemoryMeter memory_{sink_};
  int64_t oom_kills_ = 0;
  Warnings oom_warnings_;
  std::unordered_map<ProcessKey, ProcessContext> contexts_;
  std::set<std::string> server_clients_;
  std::optional<FailedCommand> failed_;
  Id last_job_ = 0;
  Id last_compile_ = 0;
  OutputNamer output_namer_{last_job_, file_ledger_, blamer_.ledger(), sink_};
};

}  // namespace ktrace::attribute
