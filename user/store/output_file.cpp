#include "store/output_file.h"

#include <fcntl.h>
#include <sys/sendfile.h>
#include <sys/stat.h>

#include <cerrno>
#include <filesystem>

#include "base/error.h"
#include "base/files.h"
#include "base/safe_paths.h"
#include "store/recording_file.h"

namespace ktrace::store {
namespace {

constexpr const char* kFix = "choose another file with -o";

bool exists(const std::string& path) {
  struct stat status {};
  return lstat(path.c_str(), &status) == 0;
}

// False if there is nothing at `path`.
bool check_replaceable(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) != 0) return false;
  const Fd file = S_ISREG(status.st_mode) ? open_regular(path) : Fd();
  if (S_ISREG(status.st_mode) && !file) throw system_error("cannot replace " + path, errno, kFix);
  if (file && is_being_written(path)) {
    throw Error("another ktrace is writing " + path, kFix);
  }
  if (!file || !looks_like_recording(file)) {
    const char* what =
        S_ISLNK(status.st_mode) ? " is a symbolic link" : " exists and is not a ktrace recording";
    throw Error(path + what + ", so it will not be replaced", kFix);
  }
  return true;
}

}  // namespace

OutputFile::OutputFile(std::string path)
    : path_(std::move(path)),
      old_path_(path_ + ".old"),
      spare_path_(old_path_ + "." + std::to_string(getpid())) {
  const auto fail = [&](const std::string& what) {
    const int number = errno;
    put_back();
    return system_error(what, number, "choose a file in a folder that you can write to, with -o");
  };
  if (path_ == "-") throw Error("a recording cannot go to the standard output", kFix);
  refuse_untrusted_links(path_);
  if (check_replaceable(path_)) {
    if (check_replaceable(old_path_)) {
      check_replaceable(spare_path_);
      moved_old_ = move_recording(old_path_, spare_path_);
      if (!moved_old_) throw fail("cannot replace " + old_path_);
    }
    moved_current_ = move_recording(path_, old_path_);
    if (!moved_current_) throw fail("cannot move " + path_ + " aside");
  } else if (exists(path_ + "-journal")) {
    // SQLite would delete it. A -wal or -shm with no recording is only the litter of a killed run.
    throw Error(path_ + "-journal is in the way of " + path_, "move it away, or choose another file with -o");
  }
  lock_ = Fd(open(path_.c_str(), O_RDWR | O_CREAT | O_EXCL | O_CLOEXEC, 0600));
  if (!lock_) throw fail("cannot create " + path_);
  fchmod(lock_.get(), 0600);  // Whatever the umask took away.
  mark_as_being_written(lock_);
  std::error_code error;
  absolute_path_ = std::filesystem::absolute(path_, error);
}

OutputFile::~OutputFile() {
  if (!kept_) put_back();
}

void OutputFile::put_back() {
  if (lock_) remove_recording(path_);
  if (moved_current_) move_recording(old_path_, path_);
  if (moved_old_) move_recording(spare_path_, old_path_);
}

void OutputFile::keep() {
  kept_ = true;
  if (moved_old_) remove_recording(spare_path_);
}

void OutputFile::copy_to(const std::string& path) const {
  make_folders_safely(std::filesystem::path(path).parent_path());
  OutputFile copy(path);
  off_t offset = 0;
  for (ssize_t sent = 1; sent != 0;) {
    sent = sendfile(copy.lock_.get(), lock_.get(), &offset, size_t{1} << 30);
    if (sent < 0) throw system_error("cannot write " + path, errno);
  }
  copy.keep();
}

bool OutputFile::still_there() const {
  struct stat ours {};
  struct stat theirs {};
  return fstat(lock_.get(), &ours) == 0 && stat(path_.c_str(), &theirs) == 0 &&
         ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

}  // namespace ktrace::store
