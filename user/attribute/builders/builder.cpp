#include "attribute/builders/builder.h"

#include "base/path.h"

namespace ktrace::attribute {

Builder::Builder(const BuilderStart& start, std::string dir)
    : type_(start.type),
      own_{.id = start.own_job,
           .name = "(" + std::string(type_.name) + ")",
           .dir = std::move(dir),
           .kind = type_.own_kind,
           .named_by = NamedBy::program,
           .builder = std::string(type_.name),
           .parent = start.parent_job},
      sink_(start.sink) {
  sink_(Job(own_));
}

void Builder::set_directory(const std::string& cwd) {
  if (own_.dir == cwd) return;
  own_.dir = cwd;
  sink_(Job(own_));
}

void Builder::set_slots(size_t slots) {
  if (slots == 0 || own_.slots == slots) return;
  own_.slots = slots;
  sink_(Job(own_));
}

std::shared_ptr<RecipeCommand> Builder::new_command(Id id) const {
  return new_command(id, kNoRow, JobKind::unnamed);
}

std::shared_ptr<RecipeCommand> Builder::new_command(Id id, std::string_view name, JobKind kind) const {
  auto command = std::make_shared<RecipeCommand>(
      RecipeCommand{.job = {.id = id, .dir = own_.dir, .builder = own_.builder, .parent = own_.id},
                    .checks = checks_,
                    .by_make = own_.kind == JobKind::make});
  this->name(*command, name, kind, kind == JobKind::unnamed ? NamedBy::nothing : NamedBy::builder);
  return command;
}

void Builder::name(RecipeCommand& command, std::string_view name, JobKind kind, NamedBy named_by) const {
  command.job.name = name;
  command.job.kind = kind;
  command.job.named_by = named_by;
  sink_(Job(command.job));
}

std::string directory_asked_for(std::string cwd, const std::vector<std::string>& argv, const char* flags) {
  constexpr std::string_view kLong = "--directory=";
  for (size_t index = 1; index < argv.size() && !cwd.empty(); ++index) {
    const std::string_view word = argv[index];
    const size_t letter = word.starts_with('-') ? word.find_first_not_of(flags, 1) : word.size();
    const bool short_form = letter < word.size() && word[letter] == 'C';
    if (word.starts_with(kLong)) {
      cwd = absolute_path(cwd, word.substr(kLong.size()));
    } else if (short_form && letter + 1 < word.size()) {
      cwd = absolute_path(cwd, word.substr(letter + 1));
    } else if ((short_form || word == "--directory") && ++index < argv.size()) {
      cwd = absolute_path(cwd, argv[index]);
    }
  }
  return cwd;
}

}  // namespace ktrace::attribute
