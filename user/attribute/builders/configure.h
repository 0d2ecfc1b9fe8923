// One running configure script. autoconf's writes a line to config.log as each check begins and ends, and all
// that it starts in between is that step's. The rest is its own work, as is all of any other script's.
#pragma once

#include "attribute/builders/builder.h"

namespace ktrace::attribute {

class Configure : public Builder {
 public:
  Configure(Id own_job, const std::string& cwd, FactSink sink)
      : Builder(own_job, "configure", cwd, std::move(sink)) {}

  std::shared_ptr<Line> start_line(Id id, const std::string& cwd, const Forked& forked, Nanos time) override;
  void logged(std::string_view text) override;

 private:
  std::string step_;            // Empty between steps.
  std::shared_ptr<Line> line_;  // All of the step's children share it.
};

}  // namespace ktrace::attribute
