#include "store/listing.h"

#include <sys/stat.h>

#include <algorithm>
#include <filesystem>
#include <map>
#include <set>

#include "store/recording_file.h"

namespace ktrace::store {
namespace {

namespace fs = std::filesystem;

void add_files_in(const std::string& folder, std::vector<ListedFile>& files) {
  const auto earlier = std::ssize(files);
  std::error_code error;
  for (fs::recursive_directory_iterator entry(folder, error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry.depth() > 0) entry.disable_recursion_pending();
    const std::string& path = entry->path().native();
    const auto name = parse_segment_name(path);
    if ((name || entry->path().extension() == ".db") && !entry->is_directory(ignored))
      files.push_back({path, true, name});
  }
  if (error)
    throw system_error("cannot read " + folder, error.value(),
                       "a live recording belongs to its recorder: try sudo");
  if (std::ssize(files) == earlier) throw Error(folder + " holds no *.db recording", kRecordFix);
  std::ranges::sort(files.begin() + earlier, files.end(), {}, &ListedFile::path);
}

// A segment ends where the next of its series begins, which is less than a second after the time in that
// one's name.
void drop_segments_outside(const Period& period, std::vector<ListedFile>& files) {
  std::map<std::pair<std::string, std::string>, int64_t> first_needed;
  for (const ListedFile& file : files) {
    if (!file.name || file.name->start + std::chrono::seconds(1) > period.since) continue;
    int64_t& number = first_needed[{file.name->host, file.name->series}];
    number = std::max(number, file.name->number);
  }
  std::erase_if(files, [&](const ListedFile& file) {
    if (!file.name) return false;
    const auto first = first_needed.find({file.name->host, file.name->series});
    return file.name->start >= period.until ||
           (first != first_needed.end() && file.name->number < first->second);
  });
}

}  // namespace

std::vector<ListedFile> list_files(const std::vector<std::string>& paths, const Period& period) {
  std::vector<ListedFile> files;
  for (const std::string& path : paths) {
    std::error_code ignored;
    if (fs::is_directory(path, ignored)) {
      add_files_in(path, files);
    } else {
      files.push_back({path});
    }
  }
  drop_segments_outside(period, files);
  // Closing a second descriptor of a file would drop SQLite's lock on it.
  std::set<std::pair<dev_t, ino_t>> seen;
  std::erase_if(files, [&](const ListedFile& file) {
    struct stat status {};
    return stat(file.path.c_str(), &status) == 0 && !seen.emplace(status.st_dev, status.st_ino).second;
  });
  return files;
}

}  // namespace ktrace::store
