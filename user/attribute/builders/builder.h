// A running program that starts recipes: make, ninja, cargo or a configure script. It is told of each child
// that it starts, a line, and names that line's job once it can. A wrong name is worse than none.
#pragma once

#include <memory>

#include "model/events.h"
#include "model/facts.h"

namespace ktrace::attribute {

struct Line {
  Job job;
  std::optional<Id> ended_after{};  // The last line that its make had started when it ended.
};

class Builder {
 public:
  Builder(Id own_job, std::string_view program, std::string dir, FactSink sink,
          JobKind own_kind = JobKind::builder);
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  // `id` is a fresh job id. The line may have the job of an earlier one instead.
  virtual std::shared_ptr<Line> start_line(Id id, const std::string& cwd, const Forked& forked,
                                           Nanos time) = 0;

  // These two tell of the very child that was started: of its first program, and of its end.
  virtual void line_executed(Line& /*line*/, const Executed& /*executed*/, const std::string& /*cwd*/) {}
  virtual void line_ended(Line& /*line*/, int /*wait_status*/, Nanos /*time*/) {}

  // Clues, which not every source gives.
  virtual void line_wrote(const std::shared_ptr<Line>& /*line*/, const std::string& /*cwd*/,
                          const std::string& /*path*/) {}
  virtual void checked(const std::string& /*cwd*/, const std::string& /*path*/) {}
  virtual void logged(std::string_view /*text*/) {}

  // Names the lines that could not be named before. After the `last` time, nothing more is told.
  virtual void catch_up(bool /*last*/) {}

  [[nodiscard]] const Job& own_job() const { return own_; }

 protected:
  void settle_in(const std::string& cwd);
  void set_slots(size_t slots);
  std::shared_ptr<Line> new_line(Id id) const;  // With no name.
  std::shared_ptr<Line> new_line(Id id, std::string_view name, JobKind kind) const;
  void name(Line& line, std::string_view name, JobKind kind, NamedBy named_by = NamedBy::builder) const;

 private:
  Job own_;
  FactSink sink_;
};

// Where -C will take a builder, whose one-letter options without a value are `flags`. This stands only until
// it is seen at work, since a path may go through a link.
std::string directory_asked_for(std::string cwd, const std::vector<std::string>& argv, const char* flags);

}  // namespace ktrace::attribute
