// Names the commands that run under no known builder, after the files that they wrote.
//
// A command is a process from its first exec, with the children that only fork; or a whole compiler
// invocation. It gets a job id at once, but a Job fact only with a name, since a missing job reads as
// "(none)". A compiler is named at its exec. Any other command is settled once it and its children have
// ended:
//
//   It started                      It is
//   one named command, and no more  a wrapper, such as `sh -c`, and takes that name
//   named commands, or a builder    a script, and has no name
//   neither, and left files         named after those, with the children that helped it
//   neither, and left none          a helper of its parent, or of the command that read its pipe
//
// go, scons and bazel have a job of their own, as known builders do, which is the parent of those below them.
//
// Jobs that share a name in these ways have the job that earned it as their parent.
#pragma once

#include <cstdint>
#include <memory>
#include <string_view>
#include <utility>
#include <vector>

#include "attribute/files/file_ledger.h"
#include "attribute/ledger.h"
#include "attribute/program_call.h"
#include "model/events.h"
#include "model/facts.h"
#include "track/tracker.h"

namespace ktrace::attribute {

struct LooseCommand;

// What the namer keeps for one live process.
struct OutputState {
  std::shared_ptr<LooseCommand> command;
  bool leads = false;  // It is the command's first process.
  ProcessKey forked_by = 0;

  // Null without a command. The job has no name until that has been settled.
  [[nodiscard]] std::shared_ptr<const Job> job() const;
  // The job of the command above, whose files this process may remove; or 0.
  [[nodiscard]] Id outer_job() const;
};

class OutputNamer {
 public:
  struct Exec {
    const Executed& executed;
    const ProgramCall& call;
    const Compile* compile;  // Set if this exec begins a compiler invocation.
    bool sees_files;         // Otherwise only a compiler can be named.
    Nanos time;
  };

  OutputNamer(Id& last_job, FileLedger& files, Ledger& blame, FactSink sink)
      : last_job_(last_job), files_(files), blame_(blame), sink_(std::move(sink)) {}

  static OutputState forked(const OutputState& parent, ProcessKey parent_key);
  // Call before the tracker hears of an exec that replaces a program.
  static void program_replaced(const OutputState& state, const Image& image);
  // For an exec outside any builder's command and any compiler invocation. This sets the image's job.
  void executed(OutputState& state, track::Process& process, const Exec& exec);
  // The process has turned out to be a known builder.
  void became_builder(OutputState& state, Nanos time);
  static void opened_for_writing(const OutputState& state, const SharedFile& file, Nanos time);
  // Call before the image is passed on: a brief helper is given its parent's job.
  void ended(OutputState& state, track::Process& process, Nanos time);

  // The job under which the process's memory counts. A curve for each brief helper would fill the recording.
  static Id memory_job(const OutputState& state, const Image& image, const MemoryHeld& held);

  // Settles the commands whose children have outlived them, and adds those that still wait to `live`.
  void publish(LiveJobs& live, Nanos now, bool last);
  void repeat(const OutputState& state) const;

 private:
  void begin(OutputState& state, const track::Process& process, const Exec& exec);
  void finish(const std::shared_ptr<LooseCommand>& command, Nanos time);
  bool absorb(LooseCommand& command, Image& image, Nanos time);
  void settle(LooseCommand& command);
  void name_from_files(LooseCommand& command);
  void name_after_program(LooseCommand& command) const;
  void name(LooseCommand& command, std::string_view text, JobKind kind, NamedBy named_by) const;
  void report_to_parent(LooseCommand& command) const;

  Id& last_job_;
  FileLedger& files_;
  Ledger& blame_;
  FactSink sink_;
  std::vector<std::shared_ptr<LooseCommand>>
      waiting_;  // They have ended, but some of their children have not.
  Nanos published_ = Nanos::min();
};

}  // namespace ktrace::attribute
