// Programs that do one thing, for the tests of causes and findings: plants NAME NUMBER [WORD...].
#include <errno.h>
#include <fcntl.h>
#include <linux/filter.h>
#include <linux/seccomp.h>
#include <sched.h>
#include <signal.h>
#include <stddef.h>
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

enum { PAGE_BYTES = 4096 };

static long number;
static char** words;

static void require(int holds) {
  if (holds) return;
  perror("plants");
  _exit(99);
}

static char* map_pages(long pages) {
  const size_t bytes = (size_t)pages * PAGE_BYTES;
  char* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  require(memory != MAP_FAILED);
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  return memory;
}

static void touch(volatile char* memory, long pages) {
  for (long page = 0; page < pages; ++page) memory[page * PAGE_BYTES] = 1;
}

static void stat_it(void) {
  struct stat status;
  for (long round = 0; round < number; ++round) stat(words[0], &status);
}

// Looks up paths relative to a descriptor of the directory words[0].
static void stat_at(void) {
  struct stat status;
  const int dir = open(words[0], O_RDONLY | O_DIRECTORY);
  for (long round = 0; round < number; ++round) fstatat(dir, words[1], &status, 0);
}

// Looks for as many headers, each in every directory of the words, as a compiler does.
static void search(void) {
  char path[4096];
  for (long round = 0; round < number; ++round) {
    for (char** dir = words; *dir; ++dir) {
      snprintf(path, sizeof path, "%s/%ld.h", *dir, round);
      require(open(path, O_RDONLY) < 0);
    }
  }
}

// Checks for as many different files in the directory words[0].
static void stat_many(void) {
  char path[4096];
  struct stat status;
  for (long round = 0; round < number; ++round) {
    snprintf(path, sizeof path, "%s/%ld", words[0], round);
    stat(path, &status);
  }
}

// Has its last misses still to send when it stops.
static void search_then_stop(void) {
  search();
  raise(SIGSTOP);
}

static void stat_by_descriptor(void) {
  struct stat status;
  for (long round = 0; round < number; ++round) require(fstatat(0, "", &status, AT_EMPTY_PATH) == 0);
}

static void exec_it(void) {
  for (long round = 0; round < number; ++round) execvp(words[0], words);
}

static void read_zeros(void) {
  const int zero = open("/dev/zero", O_RDONLY);
  const long pages = 256;
  char* memory = map_pages(pages);
  for (long round = 0; round < number; ++round) require(read(zero, memory, (size_t)pages * PAGE_BYTES) > 0);
}

static void map_only(void) {
  for (long round = 0; round < number; ++round) munmap(map_pages(16), (size_t)16 * PAGE_BYTES);
}

static void churn(void) {
  for (long round = 0; round < number; ++round) {
    char* memory = map_pages(4);
    touch(memory, 4);
    munmap(memory, (size_t)4 * PAGE_BYTES);
  }
}

// Reads, which allocate nothing that must then be freed.
static void fault_only(void) {
  const volatile char* memory = map_pages(number);
  for (long page = 0; page < number; ++page) require(memory[page * PAGE_BYTES] == 0);
}

static void ask_parent(void) {
  for (long round = 0; round < number; ++round) syscall(SYS_getppid);
}

// The child does nothing but exit, with a copy of its parent's page tables to tear down.
static void exit_only(void) {
  touch(map_pages(number), number);
  if (fork() == 0) _exit(0);
  wait(NULL);
}

static void fork_large(void) {
  const long pages = 65536;
  touch(map_pages(pages), pages);
  for (long round = 0; round < number; ++round) {
    if (fork() == 0) _exit(0);
    wait(NULL);
  }
}

static void hop(void) {
  cpu_set_t allowed;
  require(sched_getaffinity(0, sizeof allowed, &allowed) == 0);
  for (long hops = 0, cpu = 0; hops < number; cpu = (cpu + 1) % CPU_SETSIZE) {
    if (!CPU_ISSET((size_t)cpu, &allowed)) continue;
    cpu_set_t one;
    CPU_ZERO(&one);
    CPU_SET((size_t)cpu, &one);
    require(sched_setaffinity(0, sizeof one, &one) == 0);
    ++hops;
  }
}

static void close_all(void) {
  for (int descriptor = 3; descriptor < number; ++descriptor) close(descriptor);
}

static void sync_often(void) {
  const int file = open("synced", O_WRONLY | O_CREAT, 0600);
  for (long round = 0; round < number; ++round) require(write(file, "x", 1) == 1 && fsync(file) == 0);
}

// Evicts the file words[0] from the page cache, and reads its pages one by one.
static void fault_from_disk(void) {
  const int file = open(words[0], O_RDONLY);
  const size_t bytes = (size_t)number * PAGE_BYTES;
  require(fsync(file) == 0 && posix_fadvise(file, 0, 0, POSIX_FADV_DONTNEED) == 0);
  const volatile char* memory = mmap(NULL, bytes, PROT_READ, MAP_PRIVATE, file, 0);
  madvise((void*)memory, bytes, MADV_RANDOM);
  for (long page = 0; page < number; ++page) require(memory[page * PAGE_BYTES] != 0);
}

// Each open waits, as on a slow share, until the holder of a lease on the file lets go.
static void open_slowly(void) {
  const struct timespec delay = {0, 10000000};
  sigset_t broken;
  sigemptyset(&broken);
  sigaddset(&broken, SIGIO);
  sigprocmask(SIG_BLOCK, &broken, NULL);
  for (long round = 0; round < number; ++round) {
    const int held = open("leased", O_RDONLY | O_CREAT, 0600);
    require(fcntl(held, F_SETLEASE, F_RDLCK) == 0);
    if (fork() == 0) _exit(open("leased", O_WRONLY) < 0);
    require(sigwaitinfo(&broken, NULL) == SIGIO);
    nanosleep(&delay, NULL);
    fcntl(held, F_SETLEASE, F_UNLCK);
    close(held);
    wait(NULL);
  }
}

// Runs a command under NUMBER long seccomp filters, which read an argument so that no answer is cached.
static void filter_calls(void) {
  static struct sock_filter steps[BPF_MAXINSNS / 2];
  const size_t count = sizeof steps / sizeof steps[0];
  steps[0] = (struct sock_filter)BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, args));
  for (size_t step = 1; step < count; ++step)
    steps[step] = (struct sock_filter)BPF_STMT(BPF_ALU | BPF_MUL | BPF_K, 77);
  steps[count - 1] = (struct sock_filter)BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW);
  const struct sock_fprog filter = {(unsigned short)count, steps};
  for (long round = 0; round < number; ++round)
    require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
  execvp(words[0], words);
  require(0);
}

// Runs a command for which the call with this number fails, as under a container's policy.
static void deny_call(void) {
  struct sock_filter steps[] = {
      BPF_STMT(BPF_LD | BPF_W | BPF_ABS, offsetof(struct seccomp_data, nr)),
      BPF_JUMP(BPF_JMP | BPF_JEQ | BPF_K, (unsigned)number, 0, 1),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ERRNO | EPERM),
      BPF_STMT(BPF_RET | BPF_K, SECCOMP_RET_ALLOW),
  };
  const struct sock_fprog filter = {sizeof steps / sizeof steps[0], steps};
  require(prctl(PR_SET_SECCOMP, SECCOMP_MODE_FILTER, &filter) == 0);
  execvp(words[0], words);
  require(0);
}

static void calls_then_command(void) {
  ask_parent();
  execvp(words[0], words);
  require(0);
}

// The proc connector sends a message for each.
static void rename_self(void) {
  for (long round = 0; round < number; ++round) prctl(PR_SET_NAME, "plants");
}

static const struct {
  const char* name;
  void (*play)(void);
} kPlants[] = {
    {"stat", stat_it},
    {"stat-at", stat_at},
    {"stat-many", stat_many},
    {"search", search},
    {"search-then-stop", search_then_stop},
    {"fstat", stat_by_descriptor},
    {"exec", exec_it},
    {"read", read_zeros},
    {"map", map_only},
    {"churn", churn},
    {"fault", fault_only},
    {"getppid", ask_parent},
    {"exit", exit_only},
    {"fork", fork_large},
    {"close", close_all},
    {"sync", sync_often},
    {"major", fault_from_disk},
    {"open-slowly", open_slowly},
    {"filter", filter_calls},
    {"deny", deny_call},
    {"hop", hop},
    {"calls-then", calls_then_command},
    {"rename", rename_self},
};

int main(int count, char** arguments) {
  if (count < 3) return 98;
  number = strtol(arguments[2], NULL, 10);
  words = arguments + 3;
  for (size_t index = 0; index < sizeof kPlants / sizeof kPlants[0]; ++index) {
    if (strcmp(arguments[1], kPlants[index].name) != 0) continue;
    kPlants[index].play();
    return 0;
  }
  return 98;
}
