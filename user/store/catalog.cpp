#include "store/catalog.h"

#include <sys/stat.h>

#include <filesystem>
#include <map>
#include <set>

#include "base/files.h"
#include "store/recording_file.h"

namespace ktrace::store {
namespace {

namespace fs = std::filesystem;

using Series = std::vector<SegmentHandle>;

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
  return !has_wal(file) && stat(file.c_str(), &status) == 0 &&
         std::chrono::seconds(status.st_mtime + 1) < time;
}

// Null if a recorder has removed the file since its folder was listed.
std::shared_ptr<Reader> open_segment(const std::string& file, bool listed) {
  try {
    return open_reader(file);
  } catch (const Error&) {
    std::error_code ignored;
    if (listed && !fs::exists(fs::symlink_status(file, ignored))) return nullptr;
    throw;
  }
}

void open_each(const std::vector<std::string>& paths, const Period& period,
               const std::function<void(std::shared_ptr<Reader>)>& take) {
  // Closing a second descriptor of a file would drop SQLite's lock on it.
  std::set<std::pair<dev_t, ino_t>> seen;
  for (const std::string& path : paths) {
    std::error_code ignored;
    const bool folder = fs::is_directory(path, ignored);
    for (const std::string& file : folder ? files_in(path) : std::vector{path}) {
      struct stat status {};
      if (stat(file.c_str(), &status) == 0 && !seen.emplace(status.st_dev, status.st_ino).second) continue;
      auto segment =
          period.overlapping && is_untouched_since(file, period.since) ? nullptr : open_segment(file, folder);
      if (segment && segment->run().start < period.until &&
          segment->run().start + segment->run().wall >= period.since)
        take(std::move(segment));
    }
  }
}

// Copies of one file count once. The longest is kept, since a copy may have been made while the file grew.
std::vector<Series> find_series(const std::vector<std::string>& paths, const Period& period) {
  raise_descriptor_limit();
  const auto cache = std::make_shared<SegmentCache>();
  std::vector<std::string> order;
  std::map<std::string, std::map<int64_t, SegmentHandle>> found;
  open_each(paths, period, [&](std::shared_ptr<Reader> segment) {
    SegmentHandle next(std::move(segment), cache);
    if (!found.contains(next.run().id)) order.push_back(next.run().id);
    SegmentHandle& kept = found[next.run().id].try_emplace(next.run().segment, next).first->second;
    if (kept.run().wall < next.run().wall) kept = std::move(next);
  });
  std::vector<Series> all;
  for (const std::string& id : order) {
    Series& series = all.emplace_back();
    for (auto& [number, segment] : found[id]) series.push_back(std::move(segment));
    found.erase(id);
  }
  return all;
}

}  // namespace

Recordings open_recordings(const std::vector<std::string>& paths, const Period& period) {
  Recordings recordings;
  for (Series& series : find_series(paths, period)) {
    const bool named_alone = series.size() == 1 && std::ranges::count(paths, series[0].path()) > 0;
    recordings.push_back(std::make_shared<Recording>(std::move(series), period,
                                                     named_alone ? Extent::one_file : Extent::series));
  }
  return recordings;
}

std::vector<SegmentHandle> open_segments(const std::vector<std::string>& paths, const Period& period) {
  std::vector<SegmentHandle> segments;
  for (Series& series : find_series(paths, period)) {
    for (SegmentHandle& segment : series) segments.emplace_back(std::move(segment))->check_all();
  }
  return segments;
}

}  // namespace ktrace::store
