// A builder is a program that starts recipes, such as make. A Builder object follows one running builder, and
// names the job of each command that it starts, as soon as it can. A wrong name is worse than none.
//
// Each builder is one file in this folder, which defines a BuilderType, and one row in builders.def.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <string_view>
#include <vector>

#include "attribute/build_files.h"
#include "attribute/failure_rule.h"
#include "attribute/files/checked_files.h"
#include "attribute/files/declared_graph.h"
#include "model/events.h"
#include "model/facts.h"
#include "model/source.h"

namespace ktrace::attribute {

class Builder;
struct BuilderStart;

struct BuilderType {
  std::string_view name;  // Reports give it in `named_by`, and in brackets for the builder's own work.
  bool (*matches)(std::string_view program);  // `program` is a base name.
  std::shared_ptr<Builder> (*create)(const BuilderStart& start);
  // Unless this is set, a script with the builder's name is taken for a wrapper round the real one.
  bool may_be_script = false;
  FailureRule failure_rule = FailureRule::first_child;
  JobKind own_kind = JobKind::builder;
  bool takes_targets = false;  // Its operands are targets, which --arguments safe keeps.
  bool names_forks = false;    // A Forked event that has a job comes from this builder.
  // The environment variables that each Executed event must carry.
  std::vector<std::string> (*variables)(NameMethod names) = nullptr;
};

// What is known of a builder as it starts. The references last only for the call of `create`.
struct BuilderStart {
  const BuilderType& type;
  Id own_job;
  Id parent_job;  // That of the command under which it runs, or 0.
  const std::string& cwd;
  const Executed* executed;  // Null only for a `names_forks` builder that was first recognised by a fork.
  Nanos time;
  Viewpoint viewpoint;
  const BuildFiles& files;
  const FactSink& sink;
};

// For BuilderType::create.
template <typename Subclass>
std::shared_ptr<Builder> create_builder(const BuilderStart& start) {
  return std::make_shared<Subclass>(start);
}

// A child that a builder started, with all of that child's descendants.
struct RecipeCommand {
  Job job;
  std::optional<Id> ended_after{};  // The last command that its builder had started when it ended.
  // The rest is the evidence of why it ran.
  Nanos start{};
  int wait_status = 0;
  std::shared_ptr<const CheckedFiles> checks{};  // Its builder's.
  bool by_make = false;
  std::vector<std::string> changed_inputs{};  // The absolute paths of declared inputs that were out of date.
  bool declares_all = false;                  // No other input can have made the builder run it.
};

class Builder {
 public:
  // `dir` is where the builder works.
  Builder(const BuilderStart& start, std::string dir);
  explicit Builder(const BuilderStart& start) : Builder(start, start.cwd) {}
  Builder(const Builder&) = delete;
  Builder& operator=(const Builder&) = delete;
  virtual ~Builder() = default;

  // The builder has forked. `id` is a fresh job id, but the command may share an earlier one's job instead.
  virtual std::shared_ptr<RecipeCommand> start_command(Id id, const std::string& /*cwd*/,
                                                       const Forked& /*forked*/, Nanos /*time*/) {
    return new_command(id);
  }

  // The builder's direct child has run its first program, or has ended.
  virtual void command_executed(RecipeCommand& /*command*/, const Executed& /*executed*/,
                                const std::string& /*cwd*/) {}
  virtual void command_ended(RecipeCommand& /*command*/, int /*wait_status*/, Nanos /*time*/) {}

  // Not every source reports these: a command wrote a file, the builder checked one, or it logged a message.
  virtual void command_wrote(const std::shared_ptr<RecipeCommand>& /*command*/, const std::string& /*cwd*/,
                             const std::string& /*path*/) {}
  virtual void file_checked(const std::string& /*cwd*/, const std::string& /*path*/) {}
  // `path` is absolute.
  virtual void output_written(const RecipeCommand& /*command*/, std::string_view /*path*/) {}
  virtual void logged(std::string_view /*text*/) {}
  virtual void prerequisites_read(const PrerequisitesRead& /*read*/) {}

  // Names the commands that could not be named earlier. No call follows the `last` one.
  virtual void resolve_names(bool /*last*/) {}

  [[nodiscard]] const BuilderType& type() const { return type_; }
  [[nodiscard]] const Job& own_job() const { return own_; }
  [[nodiscard]] CheckedFiles& checks() const { return *checks_; }

 protected:
  void set_directory(const std::string& cwd);
  void set_slots(size_t slots);
  DeclaredGraph& graph() { return graph_; }
  std::shared_ptr<RecipeCommand> new_command(Id id) const;  // With no name.
  std::shared_ptr<RecipeCommand> new_command(Id id, std::string_view name, JobKind kind) const;
  void name(RecipeCommand& command, std::string_view name, JobKind kind,
            NamedBy named_by = NamedBy::builder) const;

 private:
  const BuilderType& type_;
  Job own_;
  FactSink sink_;
  std::shared_ptr<CheckedFiles> checks_ = std::make_shared<CheckedFiles>();
  DeclaredGraph graph_{own_.id, sink_};
};

// The directory that a builder's -C options lead to. `flags` are its one-letter options that take no value.
// The path may go through a link, so the directory in which the builder is later seen to work replaces it.
std::string directory_asked_for(std::string cwd, const std::vector<std::string>& argv, const char* flags);

}  // namespace ktrace::attribute
