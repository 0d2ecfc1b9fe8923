// A configure script. One made by autoconf writes a line to config.log as each check begins and ends, and
// every child in between belongs to that step. Other children, and all those of any other script, are its own
// work.
#include "attribute/builders/builder_types.h"

namespace ktrace::attribute {
namespace {

class Configure : public Builder {
 public:
  using Builder::Builder;

  std::shared_ptr<RecipeCommand> start_command(Id id, const std::string& cwd, const Forked& forked,
                                               Nanos time) override;
  void logged(std::string_view text) override;

 private:
  std::string step_;                        // Empty between steps.
  std::shared_ptr<RecipeCommand> command_;  // All of the step's children share this.
};

// A check may go into a folder of its own, so the directory stays the one in which the script began.
std::shared_ptr<RecipeCommand> Configure::start_command(Id id, const std::string& /*cwd*/,
                                                        const Forked& /*forked*/, Nanos /*time*/) {
  if (!command_)
    command_ = step_.empty() ? std::make_shared<RecipeCommand>(RecipeCommand{own_job()})
                             : new_command(id, step_, JobKind::step);
  return command_;
}

// configure:3021: checking for stdio.h
void Configure::logged(std::string_view text) {
  text = text.substr(0, text.find('\n'));
  const size_t after_number = text.find_first_not_of("0123456789", kLogLineStart.size());
  if (after_number == std::string_view::npos || !text.substr(after_number).starts_with(": ")) return;
  text.remove_prefix(after_number + 2);
  const bool begins = text.starts_with("checking ") || text.starts_with("creating ");
  if (!begins && !text.starts_with("result:")) return;
  step_ = begins ? text : "";
  command_.reset();
}

}  // namespace

const BuilderType kConfigure = {
    .name = "configure",
    .matches = [](std::string_view program) { return program == "configure"; },
    .create = create_builder<Configure>,
    .may_be_script = true,
    .failure_rule = FailureRule::itself,
};

}  // namespace ktrace::attribute
