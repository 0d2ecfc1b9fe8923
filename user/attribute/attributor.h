// Events in, facts out: tracks images, gives each its job, its compiler invocation and its package, and
// blames its lookups.
#pragma once

#include <memory>
#include <unordered_map>

#include "attribute/blame.h"
#include "attribute/compilers.h"
#include "attribute/make.h"
#include "attribute/packager.h"
#include "track/tracker.h"

namespace ktrace {

// Stored with each recording. Raise it when the same events would get other names.
inline constexpr int kRulesVersion = 1;

// Gives a file's text, if it has not changed since the given time.
using FileReader = std::function<std::optional<std::string>(const std::string& path, Nanos time)>;

class Attributor {
 public:
  Attributor(Nanos origin, const FactSink& sink, FileReader read_file, BlameOptions blame, PackageRules rules)
      : tracker_(origin, sink),
        blamer_(std::move(blame), sink),
        packager_(std::move(rules), sink),
        sink_(sink),
        read_file_(std::move(read_file)) {}

  void apply(const Event& event);

  // Passes on what is held back. After the `last` time, no event may follow.
  void publish(bool last);

  // Passes on again all that the live images refer to, for a new segment or after a loss.
  void repeat();

  void set_rules(PackageRules rules) { packager_.set_rules(std::move(rules)); }

  Tracker& tracker() { return tracker_; }

 private:
  // Where a process stands among makes, compilers and packages.
  struct Place {
    std::shared_ptr<Make> make;  // If it is one.
    std::shared_ptr<Line> line;  // The innermost line that it runs under.
    std::weak_ptr<Make> line_maker;
    std::shared_ptr<Compile> compile;
    bool compile_unclear = false;  // Its children may yet say what it is.
    bool leads_line = false;       // It is the very child that make started.
    Seeker seeker;
    Membership membership;
  };

  void forked(Process& child, Place& place, const Forked& forked);
  void executed(Process& process, Place& place, const Executed& executed, Nanos time);
  void become_make(Process& process, Place& place, const Executed* executed);
  // Gives the words of the @files that it read.
  std::vector<std::string> find_compile(Process& process, Place& place, const Executed& executed, Nanos time);
  void settle(const Event& event);

  Tracker tracker_;
  Blamer blamer_;
  Packager packager_;
  FactSink sink_;
  FileReader read_file_;
  std::unordered_map<ProcessKey, Place> places_;
  Id last_job_ = 0;
  Id last_compile_ = 0;
};

}  // namespace ktrace
