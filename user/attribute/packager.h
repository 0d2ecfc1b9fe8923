// Follows the runs of packages' builds. A run is the process that a rule named, with all that it starts.
#pragma once

#include <map>
#include <utility>

#include "attribute/package_rules.h"
#include "track/tracker.h"

namespace ktrace::attribute {

struct PackageRun {
  Package package;
  size_t rule = 0;
  std::shared_ptr<PackageRun> outer;  // The run that started this one.
  int leaders = 0;                    // Live processes that a rule put in this run.
  Nanos last_end{};
  bool counted = false;  // Its name matches --count-package.
};

// The run that a process belongs to.
struct Membership {
  std::shared_ptr<PackageRun> run;
  bool leads = false;  // A rule matched this process itself, and not only an ancestor.

  [[nodiscard]] bool is_counted() const { return run && run->counted; }
};

class Packager {
 public:
  Packager(PackageRules rules, FactSink sink) : rules_(std::move(rules)), sink_(std::move(sink)) {}

  // The runs that have begun keep their names.
  void set_rules(PackageRules rules) { rules_ = std::move(rules); }

  // The globs of --count-package, for the runs that begin from now on.
  void count_packages(std::vector<std::string> globs) { counted_globs_ = std::move(globs); }
  // True if a package that matches one is running, or has run since the last call.
  bool take_wish_to_count() { return std::exchange(counted_run_began_, false) || counted_leaders_ > 0; }

  // Times are since the recording began.
  void executed(Membership& member, const Image& image, const Invocation& invocation, Nanos time);
  void leave(Membership& member, std::optional<int> wait_status, Nanos time);

 private:
  std::shared_ptr<PackageRun> run_for(const PackageRules::Match& match, const Image& image, Nanos time);

  PackageRules rules_;
  FactSink sink_;
  // The runs that another process may yet join, by their name and the parent of their leaders.
  std::map<std::pair<std::string, int>, std::shared_ptr<PackageRun>> open_runs_;
  Id last_package_ = 0;
  std::vector<std::string> counted_globs_;
  int counted_leaders_ = 0;
  bool counted_run_began_ = false;
};

}  // namespace ktrace::attribute
