// Follows the runs of packages' builds. A run is the process that a rule named, with all that it starts.
#pragma once

#include <map>

#include "attribute/package_rules.h"
#include "track/tracker.h"

namespace ktrace::attribute {

struct PackageRun {
  Package package;
  size_t rule = 0;
  std::shared_ptr<PackageRun> outer;  // The run that started this one.
  int leaders = 0;                    // Live processes that a rule put in this run.
  Nanos last_end{};
};

// The run that a process belongs to.
struct Membership {
  std::shared_ptr<PackageRun> run;
  bool leads = false;  // A rule matched this process itself, and not only an ancestor.
};

class Packager {
 public:
  Packager(PackageRules rules, FactSink sink) : rules_(std::move(rules)), sink_(std::move(sink)) {}

  // The runs that have begun keep their names.
  void set_rules(PackageRules rules) { rules_ = std::move(rules); }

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
};

}  // namespace ktrace::attribute
