#include "store/thinning.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdio>

#include "base/files.h"
#include "base/path.h"
#include "store/recording_file.h"
#include "store/segment_names.h"
#include "store/summary/summary.h"

namespace ktrace::store {
namespace {

// Damage in the next segment is no reason to give up on this one.
std::string summary_of(const Thinning& step) {
  const auto segment = open_reader(step.path, Tier::packages);
  Run run = segment->run();
  run.tier = step.to;
  run.thinned_unshipped |= step.unshipped;
  try {
    if (!step.next_segment.empty()) return summarize(*segment, open_reader(step.next_segment).get(), run);
  } catch (const Error& error) {
    if (error.file() == step.path) throw;
  }
  return summarize(*segment, nullptr, run);
}

}  // namespace

std::string thin(const Thinning& step) {
  if (tier_by_extension(step.path).value_or(step.to) >= step.to)
    throw Error(step.path + " is no segment that can be thinned to that tier");
  const std::string summary = summary_of(step);
  std::string path = path_in_tier(step.path, step.to);
  unlink(step.temporary.c_str());
  const Fd file(open(step.temporary.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  struct stat old {};
  if (!file || !write_all(file.get(), summary) || stat(step.path.c_str(), &old) != 0 ||
      fchmod(file.get(), old.st_mode & 0666) != 0 || fsync(file.get()) != 0 ||
      std::rename(step.temporary.c_str(), path.c_str()) != 0) {
    const int number = errno;
    unlink(step.temporary.c_str());
    throw system_error("cannot write " + path, number);
  }
  sync_to_disk(std::string(dir_name(path)));
  remove_recording(step.path);
  return path;
}

}  // namespace ktrace::store
