#include "store/recording_file.h"

#include <arpa/inet.h>
#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <cstdio>
#include <cstring>
#include <filesystem>

#include "base/files.h"
#include "base/path.h"
#include "store/formats.h"
#include "store/summary/summary.h"

namespace ktrace::store {
namespace {

constexpr std::array kCompanions = {"-wal", "-shm", "-journal"};

// A byte that SQLite never locks. On NFS and SMB, flock would cover SQLite's own bytes too.
struct flock writer_lock() {
  return {.l_type = F_WRLCK, .l_whence = SEEK_SET, .l_start = off_t{1} << 40, .l_len = 1, .l_pid = 0};
}

// SQLite notices a missing page, but fills the missing end of one with zeros.
bool ends_inside_a_page(const Fd& file) {
  constexpr off_t kPageSizeOffset = 16;
  uint16_t stored = 0;
  struct stat status {};
  if (pread(file.get(), &stored, sizeof stored, kPageSizeOffset) != sizeof stored ||
      fstat(file.get(), &status) != 0)
    return false;
  const off_t page_bytes = ntohs(stored) <= 1 ? 65536 : ntohs(stored);
  return status.st_size % page_bytes != 0;
}

// Copying a finished recording over an earlier copy leaves that one's WAL, which SQLite would believe. The
// header is read twice, since a writer may just be starting its WAL.
bool wal_is_stale(const std::string& path, const Fd& file) {
  const auto stands_alone = [&] {
    constexpr off_t kWriteVersionOffset = 18;
    char version = 0;
    return pread(file.get(), &version, 1, kWriteVersionOffset) == 1 && version == 1;
  };
  return stands_alone() && has_wal(path) && stands_alone();
}

Database::Use way_to_read(const std::string& path) {
  errno = 0;
  const Fd file = open_regular(path);
  if (!file && errno != 0)
    throw system_error("cannot read " + path, errno, errno == EMFILE ? "raise ulimit -n" : kRecordFix);
  if (struct stat status{}; fstat(file.get(), &status) == 0 && status.st_size == 0)
    throw Error(path + " is empty, and not a ktrace recording", kRecordFix, ErrorKind::not_a_recording);
  if (!looks_like_recording(file))
    throw Error(path + " is not a ktrace recording", kRecordFix, ErrorKind::not_a_recording);
  // SQLite would wait for ever to open a FIFO.
  for (const char* suffix : kCompanions) {
    struct stat status {};
    if (lstat((path + suffix).c_str(), &status) == 0 && !S_ISREG(status.st_mode))
      throw Error(path + suffix + " is not a regular file", "remove it");
  }
  const bool stale = wal_is_stale(path, file);
  if ((stale || !has_wal(path)) && ends_inside_a_page(file)) throw damaged_file(path, "its end is missing");
  if (stale) return Database::Use::read_alone;
  // A writer always has the WAL's index beside the file, so without one nobody is writing.
  const std::string folder(path.find('/') == std::string::npos ? "." : dir_name(path));
  if (access((path + "-shm").c_str(), F_OK) == 0 ||
      faccessat(AT_FDCWD, folder.c_str(), W_OK, AT_EACCESS) == 0)
    return Database::Use::read;
  return has_wal(path) ? Database::Use::read_unlocked : Database::Use::read_alone;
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

void refuse_to_overwrite_recording(const std::string& path, const std::string& fix) {
  const auto ends_in = [&](std::string_view suffix) {
    return path.ends_with(suffix) &&
           looks_like_recording(open_regular(path.substr(0, path.size() - suffix.size())));
  };
  if (ends_in("") || looks_like_summary(open_regular(path)) || std::ranges::any_of(kCompanions, ends_in))
    throw Error(path + " is a recording, so it will not be overwritten", fix);
}

void mark_as_being_written(const Fd& file) {
  const struct flock lock = writer_lock();
  fcntl(file.get(), F_OFD_SETLK, &lock);
}

bool is_being_written(const std::string& path) {
  struct flock lock = writer_lock();
  return fcntl(open_regular(path).get(), F_OFD_GETLK, &lock) == 0 && lock.l_type != F_UNLCK;
}

bool has_wal(const std::string& path) { return access((path + "-wal").c_str(), F_OK) == 0; }

int64_t recording_bytes(const std::string& path) {
  const auto size_of = [](const std::string& file) {
    struct stat status {};
    return stat(file.c_str(), &status) == 0 ? status.st_size : 0;
  };
  int64_t bytes = size_of(path);
  for (const char* suffix : kCompanions) bytes += size_of(path + suffix);
  return bytes;
}

Database open_recording(const std::string& path) {
  // The WAL lies beside the file, not beside a link to it.
  std::error_code error;
  std::string real =
      std::filesystem::is_symlink(path, error) ? std::filesystem::canonical(path, error).string() : path;
  if (error) real = path;
  return {real, way_to_read(real)};
}

bool move_recording(const std::string& from, const std::string& to) {
  if (std::rename(from.c_str(), to.c_str()) != 0) return false;
  for (const char* suffix : kCompanions) {
    if (std::rename((from + suffix).c_str(), (to + suffix).c_str()) != 0) unlink((to + suffix).c_str());
  }
  return true;
}

void sync_to_disk(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_NONBLOCK | O_CLOEXEC));
  // Some filesystems cannot sync a folder, and say so with EINVAL.
  if ((!file || fsync(file.get()) != 0) && errno != ENOENT && errno != EINVAL)
    throw system_error("cannot sync " + path + ", so a power cut may damage it", errno);
}

bool fold_wal(const std::string& path) {
  if (!has_wal(path) || access(path.c_str(), F_OK) != 0) return true;
  if (wal_is_stale(path, open_regular(path))) return unlink((path + "-wal").c_str()) == 0;
  try {
    const Database database(path, Database::Use::write);
    sqlite3_busy_timeout(database.get(), 0);
    database.execute("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
  } catch (const Error&) {
    return false;
  }
  return !has_wal(path);
}

}  // namespace ktrace::store
