// One running cargo. Each child is a unit: a crate that is compiled, or a build script or a test that is run.
// Its arguments alone name it, so that the name is the same at every detail.
#pragma once

#include "attribute/builders/builder.h"

namespace ktrace::attribute {

class Cargo : public Builder {
 public:
  // Gives the text of an @file, if it has not changed since the given time. cargo writes one for a long
  // command.
  using ArgumentFileReader = std::function<std::optional<std::string>(const std::string& path, Nanos time)>;

  Cargo(Id own_job, const std::string& cwd, FactSink sink, ArgumentFileReader read)
      : Builder(own_job, "cargo", cwd, std::move(sink)), read_(std::move(read)) {}

  std::shared_ptr<Line> start_line(Id id, const std::string& cwd, const Forked& forked, Nanos time) override;
  void line_executed(Line& line, const Executed& executed, const std::string& cwd) override;

 private:
  ArgumentFileReader read_;
  Nanos last_start_{};
};

}  // namespace ktrace::attribute
