#include "bench/scratch.h"

#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <filesystem>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"

namespace ktrace::bench {
namespace {

constexpr std::string_view kPrefix = "ktrace-bench-";
constexpr const char* kCleanupList = "ktrace-claims";

Fd open_folder(const std::string& path) {
  return Fd(open(path.c_str(), O_RDONLY | O_DIRECTORY | O_NOFOLLOW | O_CLOEXEC));
}

bool is_private(const Fd& folder) {
  struct stat status {};
  return fstat(folder.get(), &status) == 0 && status.st_uid == geteuid() && (status.st_mode & 077) == 0;
}

// Removal goes through the descriptor, since another user may be able to put something else at the path.
void remove_folder(const std::string& path, const Fd& folder) {
  // rmdir removes a cgroup, even though it appears to hold files.
  if (rmdir(path.c_str()) == 0) return;
  std::error_code error;
  for (std::filesystem::directory_iterator entry(descriptor_path(folder), error), end; !error && entry != end;
       entry.increment(error)) {
    std::error_code ignored;
    if (entry->path().filename() != kCleanupList) std::filesystem::remove_all(entry->path(), ignored);
  }
  // The cleanup list goes last, so that a later run still recognises the folder if this one is killed.
  unlinkat(folder.get(), kCleanupList, 0);
  if (rmdir(path.c_str()) != 0 && errno != ENOENT)
    say(system_error("cannot remove " + path, errno, "remove it by hand"));
}

void remove_scratch(const std::string& path, const Fd& folder) {
  const auto cleanup_list = read_file(descriptor_path(folder) + "/" + kCleanupList);
  if (!cleanup_list) return;
  for (const std::string_view outside : split(*cleanup_list, '\0')) {
    const Fd other =
        base_name(outside).starts_with(base_name(path)) ? open_folder(std::string(outside)) : Fd();
    if (is_private(other)) remove_folder(std::string(outside), other);
  }
  remove_folder(path, folder);
}

}  // namespace

Scratch::Scratch(const std::string& dir) : path_(dir + "/" + std::string(kPrefix) + "XXXXXX") {
  const bool made = mkdtemp(path_.data()) != nullptr;
  if (made) lock_ = open_folder(path_);
  if (lock_) {
    // On a filesystem without locks this fails, but then no other run removes the folder either.
    flock(lock_.get(), LOCK_EX);
    cleanup_list_ =
        Fd(openat(lock_.get(), kCleanupList, O_WRONLY | O_CREAT | O_EXCL | O_APPEND | O_CLOEXEC, 0600));
  }
  if (cleanup_list_) return;
  error_ =
      system_error("cannot make a folder in " + dir, errno, "choose one that you can write to with --dir");
  if (made) rmdir(path_.c_str());
}

Scratch::~Scratch() {
  // NFS keeps a folder while a file that was in it is open.
  cleanup_list_ = Fd();
  if (!error_) remove_scratch(path_, lock_);
}

const std::string& Scratch::path() const {
  if (error_) throw Error(*error_);
  return path_;
}

std::string Scratch::register_folder_in(const std::string& parent, int number) const {
  std::string outside = parent + "/" + std::string(base_name(path())) + "-" + std::to_string(number);
  if (!write_all(cleanup_list_.get(), outside + '\0'))
    throw system_error("cannot write in " + path_, errno, "choose a folder with --dir");
  return outside;
}

void remove_abandoned_scratch(const std::string& dir) {
  std::error_code error;
  for (std::filesystem::directory_iterator entry(dir, error), end; !error && entry != end;
       entry.increment(error)) {
    if (!base_name(entry->path().native()).starts_with(kPrefix)) continue;
    const Fd folder = open_folder(entry->path());
    if (is_private(folder) && flock(folder.get(), LOCK_EX | LOCK_NB) == 0)
      remove_scratch(entry->path(), folder);
  }
}

}  // namespace ktrace::bench
