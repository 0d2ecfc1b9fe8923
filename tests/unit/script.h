// Plays a script of events through the attributor, and keeps the last version of each fact.
#pragma once

#include <map>

#include "attribute/attributor.h"
#include "base/text.h"

namespace ktrace {

using namespace attribute;
using namespace track;

class Script {
 public:
  explicit Script(const std::string& rules = "", FileScope file_scope = FileScope::none)
      : rules_(parse_package_rules(rules, "rules.toml")), file_scope_(file_scope) {}

  std::map<Id, Image> images;
  std::map<Id, Job> jobs;
  std::map<Id, Compile> compiles;
  std::map<Id, Program> programs;
  std::map<Id, Package> packages;
  std::map<std::string, std::string> files;  // Those that the build can be seen to have.

  void play(ProcessKey process, decltype(Event::what) what) {
    attributor_.apply({process, static_cast<int>(process), ++now_, std::move(what)});
  }

  void wait(Nanos time) { now_ += time; }

  void fork(ProcessKey parent, ProcessKey child, std::optional<MakeJob> job = {}) {
    play(child, Forked{parent, std::move(job)});
  }

  void exec(ProcessKey process, std::string_view line, Executed executed = {}) {
    executed.argv = split_shell_line(line);
    if (executed.path.empty()) executed.path = executed.argv[0];
    play(process, std::move(executed));
  }

  void start(std::string_view line, Executed executed = {}) {
    fork(0, 1);
    play(1, ChangedDirectory{"/src"});
    exec(1, line, std::move(executed));
  }

  void use(ProcessKey process, int64_t stats) {
    UsageDelta used;
    used.counters.add(Counter::stat, stats);
    play(process, std::move(used));
  }

  void exit(ProcessKey process, int wait_status = 0) {
    play(process, ThreadExited{wait_status});
    play(process, ThreadGone{});
  }

  void look(ProcessKey process, Family family, const std::string& path, Outcome outcome = Outcome::miss) {
    play(process, LookedUp{path, std::nullopt, family, outcome, 1, Nanos(10), {}});
  }

  // By "DIR ORIGIN", for the directories with misses. It ends the script.
  template <typename Number>
  std::map<std::string, Number> blame(Number Blame::Sums::*member) {
    attributor_.publish(now_, true);
    std::map<std::string, Number> sums;
    for (const auto& [id, set] : blames_) {
      for (const BlameSet::Place& place : set.places) {
        if (place.kind == Blame::Kind::dir && place.sums.misses > 0)
          sums[place.name + " " + place.origin] += place.sums.*member;
      }
    }
    return sums;
  }

  std::map<std::string, int64_t> misses() { return blame(&Blame::Sums::misses); }

  std::optional<Failure> failure() { return attributor_.failure(); }

  Tracker& tracker() { return attributor_.tracker(); }
  Packager& packager() { return attributor_.packager(); }

  // The process's last image.
  const Image& image(int pid) {
    tracker().publish_live();
    return std::ranges::find_if(images.rbegin(), images.rend(),
                                [&](const auto& entry) { return entry.second.pid == pid; })
        ->second;
  }

  const Job& job(int pid) { return jobs.at(image(pid).job); }

 private:
  std::optional<FilePiece> read(const Viewpoint& /*viewpoint*/, const std::string& path, size_t from,
                                size_t limit) const {
    const auto file = files.find(path);
    if (file == files.end()) return std::nullopt;
    return FilePiece{file->second.substr(std::min(from, file->second.size()), limit), 1, file->second.size()};
  }

  void keep(Fact&& fact) {
    if (auto* image = std::get_if<Image>(&fact)) images[image->id] = *image;
    if (auto* job = std::get_if<Job>(&fact)) jobs[job->id] = *job;
    if (auto* compile = std::get_if<Compile>(&fact)) compiles[compile->id] = *compile;
    if (auto* program = std::get_if<Program>(&fact)) programs[program->id] = *program;
    if (auto* package = std::get_if<Package>(&fact)) packages[package->id] = *package;
    if (auto* blame = std::get_if<BlameSet>(&fact)) blames_[blame->id] = *blame;
  }

  PackageRules rules_;
  FileScope file_scope_;
  Nanos now_{};
  std::map<Id, BlameSet> blames_;
  Masker masker_{{Arguments::safe, [this](const std::string& path) { return files.contains(path); }}};
  Attributor attributor_{
      Nanos(),
      std::bind_front(&Script::keep, this),
      {.response = {}, .piece = std::bind_front(&Script::read, this)},
      {true, false, [](const std::string&) { return std::pair<std::string, std::string>("/", "ext4"); }},
      rules_,
      masker_,
      file_scope_};
};

}  // namespace ktrace
