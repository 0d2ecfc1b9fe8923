// Events in, facts out: tracks images, gives each its job, its compiler invocation and its package, and
// blames its lookups.
#pragma once

#include <memory>
#include <set>
#include <unordered_map>

#include "attribute/blame.h"
#include "attribute/builders/ninja.h"
#include "attribute/compilers.h"
#include "attribute/failure.h"
#include "attribute/masking/late_paths.h"
#include "attribute/packager.h"
#include "model/run.h"
#include "track/tracker.h"

namespace ktrace::attribute {

// Stored with each recording. Raise it when the same events would get other names.
inline constexpr int kRulesVersion = 2;

// Whose paths are meant. Its parent most likely shares its root, and outlives it.
struct Viewpoint {
  int pid = 0, parent_pid = 0;
  bool other_root = false;
};

// How the build's own files are read. Either may be left out.
struct BuildFiles {
  // Gives an @file's text, if it has not changed since the given time.
  std::function<std::optional<std::string>(const std::string& path, Nanos time)> response;
  std::function<std::optional<FilePiece>(const Viewpoint&, const std::string& path, size_t from,
                                         size_t limit)>
      piece;
};

class Attributor {
 public:
  // No fact reaches `sink` before it has been masked.
  Attributor(Nanos origin, FactSink sink, BuildFiles files, BlameOptions blame, PackageRules rules,
             Masker& masker);
  Attributor(const Attributor&) = delete;
  Attributor& operator=(const Attributor&) = delete;
  ~Attributor() = default;

  void apply(const Event& event);

  // Passes on what is held back. After the `last` time, no event may follow.
  void publish(bool last);

  // What is alive counts from `now`. Call it straight after `publish`.
  void begin_segment(Nanos now);

  // Passes on again all that the live images refer to, for a new segment or after a loss.
  void repeat();

  void set_rules(PackageRules rules) { packager_.set_rules(std::move(rules)); }

  track::Tracker& tracker() { return tracker_; }
  // Why the first process failed. Nothing if it did not, or has not been seen to end.
  std::optional<Failure> failure();
  // The programs seen that hand their work to a server.
  [[nodiscard]] const std::set<std::string>& server_clients() const { return server_clients_; }

 private:
  // Where a process stands among builders, compilers and packages.
  struct Place {
    std::shared_ptr<Builder> builder;  // If it is one.
    std::shared_ptr<Line> line;        // The innermost line that it runs under.
    std::weak_ptr<Builder> line_maker;
    std::shared_ptr<Compile> compile;
    bool compile_unclear = false;  // Its children may yet say what it is.
    bool leads_line = false;       // It is the very child that its builder started.
    Seeker seeker;
    Membership membership;
    ProcessKey parent = 0;
    FailureTrail failures;
    LatePaths late_paths;
    std::string env_script;  // The script that its `#!/usr/bin/env` is about to hand to an interpreter.
  };

  void forked(track::Process& child, Place& place, const Forked& forked, Nanos time);
  void executed(track::Process& process, Place& place, const Executed& executed, Nanos time);
  std::shared_ptr<Builder> find_builder(const track::Process& process, const Executed& executed, Nanos time);
  static void set_builder(track::Process& process, Place& place, std::shared_ptr<Builder> builder);
  // Gives the words of the @files that it read.
  std::vector<std::string> find_compile(track::Process& process, Place& place, const Executed& executed,
                                        Nanos time);
  void settle(const Event& event);
  void exited(const track::Process& process, Place& place, const Event& event);
  [[nodiscard]] std::optional<Event> as_script_of_env(const Event& event) const;
  void route(const Event& event);

  Masker& masker_;
  FactSink sink_;
  track::Tracker tracker_;
  Blamer blamer_;
  Packager packager_;
  BuildFiles files_;
  std::unordered_map<ProcessKey, Place> places_;
  std::set<std::string> server_clients_;
  std::optional<FailedCommand> failed_;
  Id last_job_ = 0;
  Id last_compile_ = 0;
};

}  // namespace ktrace::attribute
