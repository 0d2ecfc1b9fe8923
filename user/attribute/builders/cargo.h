// One running cargo. Each child is a unit: a crate that is compiled, or a build script or a test that is run.
// Its arguments alone name it, so that the name is the same at every detail.
#pragma once

#include "attribute/builders/builder.h"

namespace ktrace {

class Cargo : public Builder {
 public:
  Cargo(Id own_job, const std::string& cwd, FactSink sink)
      : Builder(own_job, "(cargo)", cwd, std::move(sink)) {}

  std::shared_ptr<Line> start_line(Id id, const std::string& cwd, const Forked& forked, Nanos time) override;
  void line_executed(Line& line, const Executed& executed, const std::string& cwd) override;
};

}  // namespace ktrace
