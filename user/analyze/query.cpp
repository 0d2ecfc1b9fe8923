#include "analyze/query.h"

#include <fnmatch.h>

#include "base/path.h"

namespace ktrace::analyze {
namespace {

bool matches(const std::string& pattern, const std::string& text) {
  return text == pattern || fnmatch(pattern.c_str(), text.c_str(), 0) == 0;
}

}  // namespace

bool Filter::recipe_passes(const Job& job) const {
  const std::string& pattern = query_.recipe;
  if (pattern.empty()) return true;
  if (query_.dir) return job.name == pattern && job.dir == *query_.dir;
  return matches(pattern, job.name) ||
         (pattern.starts_with('/') && matches(pattern, absolute_path(job.dir, job.name)));
}

bool Filter::job_passes(Id job_id) {
  if (query_.recipe.empty()) return true;
  const Job& job = recording_.job(job_id);
  const auto [answer, added] = jobs_.try_emplace(job.id);
  if (added) answer->second = recipe_passes(job);
  return answer->second;
}

bool Filter::package_passes(Id package) {
  const std::string& pattern = query_.package;
  if (pattern.empty() && query_.left_out_runs.empty()) return true;
  const auto [answer, added] = packages_.try_emplace(package);
  if (added) {
    const std::string run = recording_.package_run(package);
    answer->second =
        !query_.left_out_runs.contains(run) &&
        (pattern.empty() || pattern == run || matches(pattern, recording_.package(package).name));
  }
  return answer->second;
}

}  // namespace ktrace::analyze
