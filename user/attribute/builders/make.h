// One running make, and the names of the jobs that it starts.
//
// A job's name comes from the first of these that gives one: make's own word, through the uprobes;
// the variable that the makefile fragment exports; inference. Inference names a line after a file
// that make checked, the line then wrote, and make checked again once the line had ended. Lines that
// write no target stay unnamed, since a wrong name is worse than none.
#pragma once

#include <map>
#include <memory>
#include <string>
#include <unordered_map>

#include "attribute/builders/builder.h"

namespace ktrace::attribute {

inline constexpr std::string_view kTargetVariable = "KTRACE_TARGET";
inline constexpr std::string_view kFlagsVariable = "MAKEFLAGS";

// The makefile that exports kTargetVariable, to be put first in MAKEFILES.
std::string makefile_fragment(std::string_view path);

class Make : public Builder {
 public:
  // `executed` is null for a make that was recognised only by its uprobes.
  Make(Id own_job, const std::string& cwd, const Executed* executed, FactSink sink);

  std::shared_ptr<Line> start_line(Id id, const std::string& cwd, const Forked& forked, Nanos time) override;
  void line_executed(Line& line, const Executed& executed, const std::string& cwd) override;
  void line_ended(Line& line, int /*wait_status*/, Nanos /*time*/) override { line.ended_after = last_line_; }
  void line_wrote(const std::shared_ptr<Line>& line, const std::string& cwd,
                  const std::string& path) override;
  void checked(const std::string& cwd, const std::string& path) override;

 private:
  [[nodiscard]] bool may_precede_inferred(const Line& line) const;

  std::string inherited_target_;
  Id last_line_ = 0;
  // These give the last line that had started when a file, or a line's target, was first checked.
  std::unordered_map<uint64_t, Id> checked_;
  std::map<Id, Id> inferred_;
  std::unordered_map<uint64_t, std::shared_ptr<Line>> last_writer_;
};

}  // namespace ktrace::attribute
