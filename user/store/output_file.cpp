#include "store/output_file.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/file.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "store/schema.h"

namespace ktrace {
namespace {

constexpr const char* kFix = "choose another file with -o";

// A recording that was cut short keeps part of itself in these.
constexpr std::array kCompanions = {"-wal", "-shm", "-journal"};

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
  if (file && flock(file.get(), LOCK_EX | LOCK_NB) != 0 && errno == EWOULDBLOCK) {
    throw Error("another ktrace is writing " + path, kFix);
  }
  if (!file || !looks_like_recording(file)) {
    const char* what =
        S_ISLNK(status.st_mode) ? " is a symbolic link" : " exists and is not a ktrace recording";
    throw Error(path + what + ", so it will not be replaced", kFix);
  }
  return true;
}

bool move_recording(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) return false;
  for (const char* suffix : kCompanions) {
    if (std::rename((from + suffix).c_str(), (to + suffix).c_str()) != 0) unlink((to + suffix).c_str());
  }
  return true;
}

}  // namespace

void remove_recording(const std::string& path) {
  unlink(path.c_str());
  for (const char* suffix : kCompanions) unlink((path + suffix).c_str());
}

bool looks_like_recording(const Fd& file) {
  constexpr std::string_view kMagic("SQLite format 3\0", 16);
  constexpr size_t kIdOffset = 68;
  std::array<char, kIdOffset + 4> header{};
  if (pread(file.get(), header.data(), header.size(), 0) != static_cast<ssize_t>(header.size())) return false;
  uint32_t id = 0;
  std::memcpy(&id, &header[kIdOffset], sizeof id);
  return std::string_view(header.data(), kMagic.size()) == kMagic && ntohl(id) == kApplicationId;
}

bool belongs_to_recording(const std::string& path) {
  return looks_like_recording(open_regular(path)) ||
         std::ranges::any_of(kCompanions, [&](std::string_view suffix) {
           return path.ends_with(suffix) &&
                  looks_like_recording(open_regular(path.substr(0, path.size() - suffix.size())));
         });
}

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
  flock(lock_.get(), LOCK_EX | LOCK_NB);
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

bool OutputFile::still_there() const {
  struct stat ours {};
  struct stat theirs {};
  return fstat(lock_.get(), &ours) == 0 && stat(path_.c_str(), &theirs) == 0 &&
         ours.st_dev == theirs.st_dev && ours.st_ino == theirs.st_ino;
}

}  // namespace ktrace
