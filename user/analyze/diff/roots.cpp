#include "analyze/diff/roots.h"

#include <algorithm>
#include <utility>

#include "base/path.h"

namespace ktrace::analyze {
namespace {

// Moves `root` up until `dir` is under it.
void widen(std::string& root, std::string_view dir) {
  if (!dir.starts_with('/')) return;
  if (root.empty()) root = dir;
  while (root != "/" && path_below(root, dir) == dir) root = std::string(dir_name(root));
}

void widen_to_file(std::string& root, const std::string& dir, const std::string& file) {
  if (!file.empty()) widen(root, dir_name(absolute_path(dir, file)));
}

}  // namespace

void RootFinder::add(const ScannedImage& scanned) {
  const Image& image = scanned.image;
  if (std::exchange(recording_, &scanned.recording) != &scanned.recording) {
    places_.clear();
    working_dir_ = recording_->run().cwd;
  } else if (image.job == last_job_ && image.compile == last_compile_ && image.package == last_package_) {
    return;
  }
  last_job_ = image.job;
  last_compile_ = image.compile;
  last_package_ = image.package;

  const auto [place, added] = places_.try_emplace(image.package, work_.size());
  if (added) work_.push_back({&scanned.recording, image.package});
  Work& work = work_[place->second];
  const Job& job = recording_->job(image.job);
  if (job.named_by != NamedBy::nothing && job.named_by != NamedBy::program) widen(work.recipes_root, job.dir);
  if (image.compile != 0) work.compiles.push_back(image.compile);
}

RootsByPackage RootFinder::roots(bool of_compiles) const {
  RootsByPackage all;
  for (const Work& work : work_) {
    Roots own = {working_dir_, work.recipes_root};
    std::vector<Id> compiles = of_compiles ? work.compiles : std::vector<Id>();
    std::ranges::sort(compiles);
    compiles.erase(std::unique(compiles.begin(), compiles.end()), compiles.end());
    for (const Id id : compiles) {
      const Compile compile = work.recording->compile(id);
      const std::string& dir = work.recording->job(compile.job).dir;
      if (compile.kind != "compile" || dir.empty()) continue;
      widen_to_file(own[kObjects], dir, compile.output);
      widen_to_file(own[kSources], dir, compile.name);
    }
    for (const std::string& package : {work.recording->package(work.package).name, std::string()}) {
      Roots& roots = all[package];
      roots[kWorking] = own[kWorking];
      for (const Root root : {kRecipes, kObjects, kSources}) widen(roots.at(root), own.at(root));
    }
  }
  return all;
}

}  // namespace ktrace::analyze
