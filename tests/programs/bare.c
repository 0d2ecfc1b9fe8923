// Makes a fixed set of system calls and no other. tests/kernel/test_counts.py holds the same numbers.
#include <stdint.h>

#ifdef __x86_64__
enum {
  kOpen = 2,
  kClose = 3,
  kStat = 4,
  kFstat = 5,
  kLstat = 6,
  kAccess = 21,
  kReadlink = 89,
  kGetppid = 110
};
enum { kExitGroup = 231, kOpenat = 257, kStatAt = 262, kReadlinkat = 267, kAccessAt = 269, kStatx = 332 };
#else
enum {
  kOpen = 5,
  kClose = 6,
  kStat = 195,
  kFstat = 197,
  kLstat = 196,
  kAccess = 33,
  kReadlink = 85,
  kGetppid = 64
};
enum { kExitGroup = 252, kOpenat = 295, kStatAt = 300, kReadlinkat = 305, kAccessAt = 307, kStatx = 383 };
#endif
enum { kCwd = -100, kEmptyPath = 0x1000, kNoSuchCall = 100000 };

static long call(long number, long a, long b, long c, long d, long e) {
  long result = 0;
#ifdef __x86_64__
  register long r10 __asm__("r10") = d;
  register long r8 __asm__("r8") = e;
  __asm__ volatile("syscall"
                   : "=a"(result)
                   : "a"(number), "D"(a), "S"(b), "d"(c), "r"(r10), "r"(r8)
                   : "rcx", "r11", "memory");
#else
  __asm__ volatile("int $0x80"
                   : "=a"(result)
                   : "a"(number), "b"(a), "c"(b), "d"(c), "S"(d), "D"(e)
                   : "memory");
#endif
  return result;
}

static void repeat(int times, long number, long a, long b, long c, long d, long e) {
  while (times-- > 0) call(number, a, b, c, d, e);
}

void _start(void) {  // NOLINT(bugprone-reserved-identifier): the linker's name for the entry point
  static char space[4096];
  const long buffer = (intptr_t)space;
  const long here = (intptr_t) "/";
  const long gone = (intptr_t) "/no/such/file";
  const long empty = (intptr_t) "";

  repeat(100, kStat, here, buffer, 0, 0, 0);
  repeat(10, kLstat, gone, buffer, 0, 0, 0);
  repeat(20, kStatAt, kCwd, gone, buffer, 0, 0);
  repeat(30, kStatx, kCwd, here, 0, 0, buffer);
  repeat(3, kStatAt, kCwd, here, buffer, kEmptyPath, 0);  // The flag alone does not make it an fstat.

  const long root = call(kOpen, here, 0, 0, 0, 0);
  repeat(40, kOpenat, kCwd, gone, 0, 0, 0);
  repeat(5, kFstat, root, buffer, 0, 0, 0);
  repeat(6, kStatAt, root, empty, buffer, kEmptyPath, 0);
  repeat(7, kStatx, root, empty, kEmptyPath, 0, buffer);
  call(kClose, root, 0, 0, 0, 0);

  repeat(8, kAccess, here, 0, 0, 0, 0);
  repeat(9, kAccessAt, kCwd, gone, 0, 0, 0);
  repeat(11, kReadlink, here, buffer, 100, 0, 0);  // EINVAL: it is there, and is not a link.
  repeat(12, kReadlinkat, kCwd, gone, buffer, 100, 0);
  repeat(1000, kGetppid, 0, 0, 0, 0, 0);
  repeat(2, kNoSuchCall, 0, 0, 0, 0, 0);
  call(kExitGroup, 7, 0, 0, 0, 0);
}
