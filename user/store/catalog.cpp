#include "store/catalog.h"

#include <sys/stat.h>

#include <filesystem>
#include <set>

#include "base/files.h"

namespace ktrace {
namespace {

namespace fs = std::filesystem;

using Segments = std::vector<std::unique_ptr<Segment>>;

std::vector<std::string> files_in(const std::string& folder) {
  std::vector<std::string> files;
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry.depth() > 0) entry.disable_recursion_pending();
    if (entry->path().extension() == ".db" && !entry->is_directory(ignored)) files.push_back(entry->path());
  }
  if (error)
    throw system_error("cannot read " + folder, error.value(),
                       "a live recording belongs to its recorder: try sudo");
  if (files.empty()) throw Error(folder + " holds no *.db recording", kRecordFix);
  std::ranges::sort(files);
  return files;
}

// Spares `top` the opening of a whole day's segments each second.
bool is_untouched_since(const std::string& file, Nanos time) {
  struct stat status {};
  return access((file + "-wal").c_str(), F_OK) != 0 && stat(file.c_str(), &status) == 0 &&
         std::chrono::seconds(status.st_mtime + 1) < time;
}

// Null if a recorder has removed it since its folder was listed.
std::unique_ptr<Segment> open_segment(const std::string& file, bool listed) {
  try {
    return std::make_unique<Segment>(file);
  } catch (const Error&) {
    std::error_code ignored;
    if (listed && !fs::exists(fs::symlink_status(file, ignored))) return nullptr;
    throw;
  }
}

void open_each(const std::vector<std::string>& paths, const Period& period,
               const std::function<void(std::unique_ptr<Segment>)>& take) {
  for (const std::string& path : paths) {
    std::error_code ignored;
    const bool folder = fs::is_directory(path, ignored);
    for (const std::string& file : folder ? files_in(path) : std::vector{path}) {
      auto segment =
          period.overlapping && is_untouched_since(file, period.since) ? nullptr : open_segment(file, folder);
      if (segment && segment->run().start < period.until &&
          segment->run().start + segment->run().wall >= period.since)
        take(std::move(segment));
    }
  }
}

}  // namespace

Recordings open_recordings(const std::vector<std::string>& paths, const Period& period) {
  raise_descriptor_limit();
  std::vector<std::string> order;
  std::map<std::string, std::map<int64_t, std::unique_ptr<Segment>>> series;
  open_each(paths, period, [&](std::unique_ptr<Segment> segment) {
    const Run& run = segment->run();
    if (!series.contains(run.id)) order.push_back(run.id);
    // A file that is named twice, or copied, is still one. An early copy holds less.
    auto& kept = series[run.id][run.segment];
    if (!kept || kept->run().wall < run.wall) kept = std::move(segment);
  });
  Recordings recordings;
  for (const std::string& id : order) {
    Segments segments;
    for (auto& [number, segment] : series[id]) segments.push_back(std::move(segment));
    recordings.push_back(std::make_shared<Recording>(std::move(segments), period));
  }
  return recordings;
}

void for_each_segment(const std::vector<std::string>& paths, const Period& period,
                      const std::function<void(const Recordings&)>& visit) {
  std::set<std::pair<std::string, int64_t>> seen;
  open_each(paths, period, [&](std::unique_ptr<Segment> segment) {
    if (!seen.emplace(segment->run().id, segment->run().segment).second) return;
    Segments alone;
    alone.push_back(std::move(segment));
    visit({std::make_shared<Recording>(std::move(alone), period)});
  });
}

}  // namespace ktrace
