#include "model/causes.h"

#include <algorithm>

#include "base/text.h"

namespace ktrace::inline model {
namespace {

struct Members {
  Cause cause;
  std::string_view calls;  // Each call that is in no list is `other`.
};

constexpr auto kCallsByCause = std::to_array<Members>({
    {Cause::io,
     "read write readv writev pread64 pwrite64 preadv pwritev preadv2 pwritev2 lseek _llseek close "
     "close_range "
     "fstat fstat64 oldfstat getdents getdents64 readdir sendfile sendfile64 copy_file_range splice tee "
     "vmsplice fsync fdatasync sync syncfs sync_file_range msync truncate ftruncate truncate64 ftruncate64 "
     "fallocate fadvise64 fadvise64_64 readahead cachestat fcntl fcntl64 flock ioctl dup dup2 dup3 pipe "
     "pipe2 "
     "rename renameat renameat2 link linkat symlink symlinkat unlink unlinkat mkdir mkdirat rmdir mknod "
     "mknodat chmod fchmod fchmodat fchmodat2 chown fchown lchown fchownat chown32 fchown32 lchown32 utime "
     "utimes futimesat utimensat utimensat_time64 chdir fchdir getcwd statfs fstatfs statfs64 fstatfs64 "
     "getxattr lgetxattr fgetxattr setxattr lsetxattr fsetxattr listxattr llistxattr flistxattr removexattr "
     "lremovexattr fremovexattr getxattrat setxattrat listxattrat removexattrat io_uring_enter io_submit "
     "arm_fadvise64_64 arm_sync_file_range sync_file_range2 io_getevents sendto recvfrom sendmsg recvmsg "
     "sendmmsg recvmmsg"},
    {Cause::io, kIoWorkerRow},
    {Cause::memory,
     "mmap mmap2 munmap mremap mprotect pkey_mprotect brk madvise process_madvise mlock mlock2 munlock "
     "mlockall "
     "munlockall mincore mbind mseal map_shadow_stack remap_file_pages memfd_create shmat shmdt"},
    {Cause::fault, kFaultRow},
    {Cause::spawn, "fork vfork clone clone3 execve execveat"},
    {Cause::exit, "exit exit_group"},
    {Cause::exit, kExitRow},
});

// A clone waits only as vfork does.
constexpr std::string_view kChildWaits = "wait4 waitid waitpid vfork clone clone3";

}  // namespace

Cause cause_of(std::string_view call) {
  const auto* found = std::ranges::find_if(
      kCallsByCause, [&](const Members& members) { return has_word(members.calls, call); });
  return found == kCallsByCause.end() ? Cause::other : found->cause;
}

bool waits_for_child(std::string_view call) { return has_word(kChildWaits, call); }

}  // namespace ktrace::inline model
