// cargo. Each child is a unit: a crate that is compiled, or a build script or a test that is run. A unit is
// named from its arguments alone, so that the name is the same at every level of detail.
#include <algorithm>

#include "attribute/builders/builder_types.h"
#include "attribute/rustc.h"
#include "base/path.h"
#include "model/programs.h"

namespace ktrace::attribute {
namespace {

constexpr auto kFolderMarks = std::to_array<std::pair<const char*, const char*>>(
    {{"tests/", " (test)"}, {"examples/", " (example)"}, {"benches/", " (bench)"}});

std::string without_hash(std::string_view name) {
  constexpr size_t kDigits = 16;
  const size_t dash = name.find_last_not_of("0123456789abcdef");
  const bool hashed =
      dash != std::string_view::npos && name[dash] == '-' && name.size() - dash - 1 == kDigits;
  return std::string(hashed ? name.substr(0, dash) : name);
}

// A build script lives in build/PACKAGE-HASH, or further down in build/PACKAGE.
std::string script_package(std::string_view dir) {
  constexpr std::string_view kFolder = "/build/";
  const size_t folder = dir.rfind(kFolder);
  dir = folder == std::string_view::npos ? base_name(dir) : dir.substr(folder + kFolder.size());
  return without_hash(dir.substr(0, dir.find('/')));
}

// cargo works in the workspace's folder, or in the package's own.
std::string package_dir(const std::string& cwd, const std::string& spelt) {
  const std::string source = absolute_path(cwd, spelt);
  const size_t least = path_below(cwd, source) == source ? 1 : cwd.size();
  size_t end = 0;
  for (const char* folder : {"/src/", "/tests/", "/examples/", "/benches/"}) {
    if (const size_t place = source.rfind(folder); place != std::string::npos) end = std::max(end, place);
  }
  return end >= least ? source.substr(0, end) : std::string(dir_name(source));
}

std::string unit_name(const RustcLine& unit, const std::string& dir, const std::string& source,
                      bool documents) {
  if (unit.crate.starts_with("build_script_")) return script_package(unit.out_dir) + " (build script)";
  if (documents) return unit.crate + (unit.test ? " (doc test)" : " (doc)");
  for (const auto& [folder, mark] : kFolderMarks) {
    if (path_below(dir, source).starts_with(folder)) return unit.crate + mark;
  }
  if (unit.test) return unit.crate + " (unit test)";
  const bool has_namesake = std::ranges::find(unit.externs, unit.crate) != unit.externs.end();
  return unit.crate + (has_namesake && unit.crate_type == "bin" ? " (bin)" : "");
}

class Cargo : public Builder {
 public:
  explicit Cargo(const BuilderStart& start) : Builder(start), files_(start.files) {
    set_slots(jobs_asked_for(start.executed->argv));
  }

  std::shared_ptr<RecipeCommand> start_command(Id id, const std::string& cwd, const Forked& forked,
                                               Nanos time) override;
  void command_executed(RecipeCommand& command, const Executed& executed, const std::string& cwd) override;

 private:
  BuildFiles files_;  // cargo passes a long command in an @file.
  Nanos last_start_{};
};

std::shared_ptr<RecipeCommand> Cargo::start_command(Id id, const std::string& /*cwd*/,
                                                    const Forked& /*forked*/, Nanos time) {
  last_start_ = time;
  return new_command(id);
}

void Cargo::command_executed(RecipeCommand& command, const Executed& executed, const std::string& cwd) {
  if (executed.argv.empty()) return;
  const std::string_view program = base_name(executed.path);
  const RustcLine unit = read_rustc_line(std::span(executed.argv).subspan(1), [&](const std::string& path) {
    return files_.response && !executed.other_root ? files_.response(absolute_path(cwd, path), last_start_)
                                                   : std::nullopt;
  });
  if (!unit.crate.empty() && !unit.source.empty() && unit.question.empty()) {
    command.job.dir = package_dir(cwd, unit.source);
    name(command, unit_name(unit, command.job.dir, absolute_path(cwd, unit.source), program == "rustdoc"),
         JobKind::crate);
  } else if (program.starts_with("build-script-") || program.starts_with("build_script_")) {
    command.job.dir = cwd;
    name(command, script_package(dir_name(executed.path)) + " (build script run)", JobKind::crate);
  } else if (without_hash(program) != program) {
    command.job.dir = cwd;
    name(command, without_hash(program) + " (test run)", JobKind::crate);
  } else if (unit.unread.empty()) {
    name(command, own_job().name, JobKind::builder, NamedBy::program);
  }
}

}  // namespace

const BuilderType kCargo = {
    .name = "cargo",
    .matches = [](std::string_view program) { return program == "cargo"; },
    .create = create_builder<Cargo>,
};

}  // namespace ktrace::attribute
