#include "store/history.h"

#include <fcntl.h>
#include <fmt/format.h>
#include <fnmatch.h>
#include <pwd.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdlib>
#include <filesystem>
#include <map>

#include "base/clock.h"
#include "base/error.h"
#include "base/safe_paths.h"
#include "base/text.h"
#include "store/recording_file.h"

namespace ktrace::store {
namespace {

namespace fs = std::filesystem;

constexpr const char* kRunNamePattern = "[0-9]*T[0-9]*.[0-9]*.db";
constexpr size_t kMostRunsOfADirectory = 10, kMostRuns = 2000;
constexpr int64_t kMostHistoryBytes = int64_t{2} << 30;

// Empty unless the variable holds an absolute path, as the XDG specification asks.
std::string path_in_variable(const char* name) {
  const char* value = std::getenv(name);
  return value != nullptr && value[0] == '/' ? value : "";
}

std::string account_home(uid_t user) {
  const passwd* account = getpwuid(user);
  return account != nullptr ? account->pw_dir : "";
}

// The folders that may hold a user's runs, the preferred one first.
std::vector<fs::path> state_folders(uid_t user, std::initializer_list<std::string> homes) {
  std::vector<fs::path> folders;
  const auto add = [&](const std::string& parent, const std::string& name) {
    if (parent.starts_with('/')) folders.push_back(fs::path(parent) / name);
  };
  add(path_in_variable("XDG_STATE_HOME"), "ktrace");
  for (const std::string& home : homes) add(home, ".local/state/ktrace");
  for (const std::string& temporary :
       {path_in_variable("TMPDIR"), std::string("/tmp"), std::string("/var/tmp")})
    add(temporary, fmt::format("ktrace-{}", user));
  return folders;
}

// In /tmp, another user may have taken the name first.
bool is_own_folder(const fs::path& folder, uid_t user) {
  struct stat entry {};
  struct stat target {};
  return lstat(folder.c_str(), &entry) == 0 && entry.st_uid == user && stat(folder.c_str(), &target) == 0 &&
         S_ISDIR(target.st_mode) && target.st_uid == user;
}

// Under `sudo -E`, root has a user's HOME, and a folder that root made there would lock that user out.
bool is_in_a_users_folder(fs::path folder) {
  struct stat status {};
  while (stat(folder.c_str(), &status) != 0 && folder.has_relative_path()) folder = folder.parent_path();
  return !is_root_owner(status.st_uid);
}

std::string subfolder_name() {
  std::error_code ignored;
  return fmt::format("{:016x}", hash_text(fs::current_path(ignored).native()));
}

// Empty if no state folder can be written.
fs::path make_subfolder(uid_t user, const std::string& home) {
  for (const fs::path& folder : state_folders(user, {home})) {
    if (user == 0 && is_in_a_users_folder(folder)) continue;
    fs::path subfolder = folder / subfolder_name();
    try {
      make_folders_safely(folder, S_IRWXU);
      if (is_own_folder(folder, user)) make_folders_safely(subfolder, S_IRWXU);
    } catch (const Error&) {
      continue;  // Another user's link lies on the way.
    }
    if (is_own_folder(subfolder, user) && faccessat(AT_FDCWD, subfolder.c_str(), W_OK, AT_EACCESS) == 0)
      return subfolder;
  }
  return {};
}

fs::path make_own_subfolder() {
  const std::string home = path_in_variable("HOME");
  return make_subfolder(geteuid(), home.empty() ? account_home(geteuid()) : home);
}

std::vector<fs::path> entries_of(const fs::path& folder) {
  std::vector<fs::path> entries;
  std::error_code error;
  for (fs::directory_iterator entry(folder, error), end; !error && entry != end; entry.increment(error))
    entries.push_back(entry->path());
  return entries;
}

std::vector<fs::path> runs_in(const fs::path& subfolder) {
  std::vector<fs::path> runs = entries_of(subfolder);
  std::erase_if(runs,
                [](const fs::path& run) { return fnmatch(kRunNamePattern, run.filename().c_str(), 0); });
  return runs;
}

}  // namespace

std::string new_run_path(const std::optional<Identity>& owner) {
  const fs::path subfolder = owner ? make_subfolder(owner->uid, owner->home) : make_own_subfolder();
  if (subfolder.empty()) {
    throw Error(
        "there is no folder for the recording: neither the home nor a temporary folder can be written",
        "set XDG_STATE_HOME, or name a file with -o");
  }
  const Nanos now = calendar_now();
  std::string second = utc_text(now);
  std::erase_if(second, [](char c) { return c == '-' || c == ':' || c == 'Z'; });
  return subfolder / fmt::format("{}.{:06}.db", second, now.count() / 1000 % 1'000'000);
}

void link_run(const std::string& path) {
  const fs::path subfolder = make_own_subfolder();
  const fs::path link = subfolder / fs::path(path).filename();
  if (!subfolder.empty() && symlink(path.c_str(), link.c_str()) == 0) prune_history(link);
}

void prune_history(const std::string& newest) {
  const fs::path folder = fs::path(newest).parent_path().parent_path();
  std::vector<fs::path> runs;
  for (const fs::path& subfolder : entries_of(folder))
    std::ranges::move(runs_in(subfolder), std::back_inserter(runs));
  // The name is the time of starting. `newest` goes first even if the clock has been set back.
  std::ranges::sort(runs, std::greater(),
                    [&](const fs::path& run) { return std::pair(run == newest, run.filename()); });

  std::map<fs::path, size_t> runs_by_directory;
  size_t kept = 0;
  int64_t bytes = 0;
  for (const fs::path& run : runs) {
    std::error_code ignored;
    const bool recent = ++runs_by_directory[run.parent_path()] <= kMostRunsOfADirectory;
    if (recent) {
      ++kept;
      bytes += fs::is_symlink(run, ignored) ? 0 : recording_bytes(run);
    }
    if (run == newest || (recent && kept <= kMostRuns && bytes <= kMostHistoryBytes) || is_being_written(run))
      continue;
    remove_recording(run);
    rmdir(run.parent_path().c_str());  // Fails unless that was its last run.
  }
}

std::vector<std::string> runs_here() {
  std::map<fs::path, std::string, std::greater<>> by_start;
  std::error_code error;
  // `sudo ktrace` knows only the account's home, whatever HOME says outside sudo.
  const uid_t user = geteuid();
  for (const fs::path& folder : state_folders(user, {path_in_variable("HOME"), account_home(user)})) {
    if (!is_own_folder(folder, user)) continue;
    for (const fs::path& run : runs_in(folder / subfolder_name())) {
      // Another ktrace may have created it a moment ago, and written nothing yet.
      if (fs::file_size(run, error) == 0 || error) continue;
      by_start[run.filename()] = fs::is_symlink(run, error) ? fs::read_symlink(run, error) : run;
    }
  }
  std::vector<std::string> paths;
  paths.reserve(by_start.size() + 1);
  for (auto& [start, path] : by_start) paths.push_back(std::move(path));

  const auto local_time = fs::last_write_time(kLocalRecording, error);
  if (error) return paths;
  const auto older = [&](const std::string& path) { return fs::last_write_time(path, error) <= local_time; };
  paths.emplace(std::ranges::find_if(paths, older), kLocalRecording);
  return paths;
}

std::string last_run_here() {
  const std::vector<std::string> runs = runs_here();
  if (runs.empty()) {
    throw Error("no build has been recorded in this directory, and it has no ktrace.db",
                "record one with: ktrace -- make; or name a recording");
  }
  return runs.front();
}

}  // namespace ktrace::store
