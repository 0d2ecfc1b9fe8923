#include "attribute/packager.h"

#include <fnmatch.h>

#include <algorithm>

namespace ktrace::attribute {
namespace {

constexpr std::chrono::seconds kMaxGapBetweenPhases(2);

}  // namespace

void Packager::executed(Membership& member, const Image& image, const Invocation& invocation, Nanos time) {
  const auto match = rules_.match(invocation);
  if (!match) return;
  if (member.run && (member.run->package.name == match->name || member.run->rule < match->rule)) return;
  leave(member, std::nullopt, time);
  for (auto run = member.run; run; run = run->outer) {
    if (run->package.name != match->name) continue;
    member = {run, false};
    return;
  }
  const auto run = run_for(*match, image, time);
  if (run->leaders++ == 0) run->package.wait_status.reset();
  // Only a new run gets an outer one, so that runs cannot form a cycle.
  if (run->package.id == 0) {
    run->package.id = ++last_package_;
    run->outer = member.leads ? member.run->outer : member.run;
    run->counted = std::ranges::any_of(counted_globs_, [&](const std::string& glob) {
      return glob == match->name || fnmatch(glob.c_str(), match->name.c_str(), 0) == 0;
    });
  }
  counted_leaders_ += run->counted ? 1 : 0;
  counted_run_began_ |= run->counted;
  member = {run, true};
  sink_(Package(run->package));
}

// A variable, a directory or a cgroup outlasts one command, so the commands that follow one another in it are
// phases of one run, until one fails.
std::shared_ptr<PackageRun> Packager::run_for(const PackageRules::Match& match, const Image& image,
                                              Nanos time) {
  const std::string named_by(PackageRule::kSubjectNames.at(static_cast<size_t>(match.subject)));
  auto fresh = std::make_shared<PackageRun>(
      PackageRun{{0, match.name, named_by, image.start, std::nullopt, image.partial}, match.rule, nullptr});
  if (match.subject == PackageRule::Subject::argument) return fresh;
  std::erase_if(open_runs_, [&](const auto& each) {
    const PackageRun& run = *each.second;
    return run.leaders == 0 &&
           (run.package.wait_status.value_or(0) != 0 || time - run.last_end > kMaxGapBetweenPhases);
  });
  const int parent = match.subject == PackageRule::Subject::cgroup ? 0 : image.ppid.value_or(0);
  return open_runs_.try_emplace({match.name, parent}, fresh).first->second;
}

void Packager::leave(Membership& member, std::optional<int> wait_status, Nanos time) {
  if (!member.leads) return;
  PackageRun& run = *member.run;
  run.last_end = time;
  counted_leaders_ -= run.counted ? 1 : 0;
  if (--run.leaders > 0) return;
  run.package.wait_status = wait_status;
  sink_(Package(run.package));
}

}  // namespace ktrace::attribute
