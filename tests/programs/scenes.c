// Small workloads for the kernel tests: scenes NAME [NUMBER [PROGRAM...]]. Each marks its work with access()
// calls on a missing file, which no C library makes unasked more than a few times.
#include <errno.h>
#include <fcntl.h>
#include <pthread.h>
#include <signal.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long number;
static char** program;
static volatile sig_atomic_t signals_seen;

static void require(int holds) {
  if (holds) return;
  perror("scenes");
  _exit(99);
}

static void* mark(void* unused) {
  for (long round = 0; round < number; ++round) require(access("/no/such/file", F_OK) != 0);
  return unused;
}

static void reap(pid_t child) {
  int status = 0;
  require(waitpid(child, &status, 0) == child);
}

static void marks(void) { mark(NULL); }

static void threads(void) {
  pthread_t ids[8];
  for (int index = 0; index < 8; ++index) require(pthread_create(&ids[index], NULL, mark, NULL) == 0);
  for (int index = 0; index < 8; ++index) pthread_join(ids[index], NULL);
}

static void* mark_and_exec(void* unused) {
  mark(unused);
  execv(program[0], program);
  _exit(99);
}

static void exec_from_thread(void) {
  pthread_t id = 0;
  mark(NULL);
  require(pthread_create(&id, NULL, mark_and_exec, NULL) == 0);
  for (;;) pause();
}

static void leader_leaves_first(void) {
  pthread_t id = 0;
  require(pthread_create(&id, NULL, mark, NULL) == 0);
  pthread_exit(NULL);
}

static void with_vfork(void) {
  const pid_t child = vfork();          // NOLINT(bugprone-unsafe-functions): it is the subject
  if (child == 0) mark_and_exec(NULL);  // NOLINT(clang-analyzer-unix.Vfork)
  reap(child);
}

static void by_descriptor(void) {
  syscall(SYS_execveat, open(program[0], O_RDONLY), "", program, environ, AT_EMPTY_PATH);
  require(0);
}

// Needs a pid namespace of its own.
static void reuse_pid(void) {
  for (int round = 0; round < 3; ++round, ++number) {
    const int last = open("/proc/sys/kernel/ns_last_pid", O_WRONLY);
    require(write(last, "499", 3) == 3);
    close(last);
    const pid_t child = fork();
    if (child == 0) {
      mark(NULL);
      _exit(round);
    }
    require(child == 500);
    reap(child);
  }
}

static void touch_pages(void) {
  const size_t bytes = (size_t)number * 4096;
  volatile char* memory = mmap(NULL, bytes + 1, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise((void*)memory, bytes, MADV_NOHUGEPAGE);
  for (size_t at = 0; at < bytes; at += 4096) memory[at] = 1;
  if (program[0] != NULL) {
    number = 0;
    with_vfork();
  }
}

// More different calls than a thread has slots for.
static void many_kinds(void) {
  for (long round = 0; round < number; ++round) {
    for (long call = 1000; call < 1100; ++call) syscall(call);
  }
}

static void refused(void) {
  struct Instruction {
    uint16_t code;
    uint8_t if_true, if_false;
    uint32_t operand;
  };
  const struct Instruction filter[] = {
      {0x20, 0, 0, 0}, {0x15, 0, 1, SYS_getppid}, {0x06, 0, 0, 0x50000 | EPERM}, {0x06, 0, 0, 0x7fff0000}};
  const struct {
    uint16_t length;
    const struct Instruction* filter;
  } whole = {4, filter};
  require(prctl(PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0) == 0 && prctl(PR_SET_SECCOMP, 2, &whole) == 0);
  for (long round = 0; round < number; ++round) require(syscall(SYS_getppid) < 0);
}

static void count_signal(int signal_number) { signals_seen += signal_number > 0; }

static void handle_signals(void) {
  signal(SIGUSR1, count_signal);
  for (long round = 0; round < number; ++round) raise(SIGUSR1);
}

// Says "ready", and exits with the number of times that it got the signal.
static void count_signals(void) {
  signal((int)number, count_signal);
  require(write(STDOUT_FILENO, "ready\n", 6) == 6);
  struct timespec moment = {0, 10000000};
  while (signals_seen == 0) nanosleep(&moment, NULL);
  struct timespec rest = {0, 600000000};
  while (nanosleep(&rest, &rest) != 0) {
  }
  _exit(signals_seen);
}

// Uses NUMBER microseconds of CPU, and then runs the program, if any, as a child. Reading this clock brings
// the kernel's total up to date.
static void burn(void) {
  struct timespec used = {0, 0};
  while (used.tv_sec * 1000000 + used.tv_nsec / 1000 < number) clock_gettime(CLOCK_PROCESS_CPUTIME_ID, &used);
  number = 0;
  if (program[0] != NULL) with_vfork();
}

static void storm(void) {
  for (long round = 0; round < number; ++round) {
    const pid_t child = fork();
    if (child == 0) {
      if (program[0] != NULL) execv(program[0], program);
      _exit(0);
    }
    reap(child);
  }
}

static const struct {
  const char* name;
  void (*play)(void);
} kScenes[] = {
    {"marks", marks},
    {"threads", threads},
    {"exec-from-thread", exec_from_thread},
    {"leader-leaves-first", leader_leaves_first},
    {"vfork", with_vfork},
    {"by-descriptor", by_descriptor},
    {"reuse-pid", reuse_pid},
    {"touch-pages", touch_pages},
    {"many-kinds", many_kinds},
    {"refused", refused},
    {"handle-signals", handle_signals},
    {"count-signals", count_signals},
    {"burn", burn},
    {"storm", storm},
};

int main(int count, char** words) {
  if (count < 3) return 98;
  number = strtol(words[2], NULL, 10);
  program = words + 3;
  for (size_t index = 0; index < sizeof kScenes / sizeof kScenes[0]; ++index) {
    if (strcmp(words[1], kScenes[index].name) != 0) continue;
    kScenes[index].play();
    return 0;
  }
  return 98;
}
