#include "attribute/builders/builder.h"

#include "base/path.h"

namespace ktrace::attribute {

Builder::Builder(Id own_job, std::string_view program, std::string dir, FactSink sink, JobKind own_kind)
    : own_{own_job,          "(" + std::string(program) + ")",
           std::move(dir),   own_kind,
           NamedBy::program, std::string(program)},
      sink_(std::move(sink)) {
  sink_(Job(own_));
}

void Builder::settle_in(const std::string& cwd) {
  if (own_.dir == cwd) return;
  own_.dir = cwd;
  sink_(Job(own_));
}

void Builder::set_slots(size_t slots) {
  if (slots == 0 || own_.slots == slots) return;
  own_.slots = slots;
  sink_(Job(own_));
}

std::shared_ptr<Line> Builder::new_line(Id id) const { return new_line(id, kNoRow, JobKind::unnamed); }

std::shared_ptr<Line> Builder::new_line(Id id, std::string_view name, JobKind kind) const {
  auto line = std::make_shared<Line>(Line{{.id = id, .dir = own_.dir, .builder = own_.builder}});
  this->name(*line, name, kind, kind == JobKind::unnamed ? NamedBy::nothing : NamedBy::builder);
  return line;
}

void Builder::name(Line& line, std::string_view name, JobKind kind, NamedBy named_by) const {
  line.job.name = name;
  line.job.kind = kind;
  line.job.named_by = named_by;
  sink_(Job(line.job));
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
