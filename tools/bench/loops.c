// The benchmark's small workloads.
// - `loops events` prints, as JSON, the nanoseconds of a reference call, and each event in multiples of it.
// - `loops time N TAG CMD...` runs a command N times with no stdout, and prints their wall and CPU time as
//   JSON. TAG is only there for a tracer to see.
// - `loops call N` makes N empty system calls.
// - `loops spawn N TAG` starts N processes, each with 200 bytes of arguments of its own.
// - `loops close N` closes every descriptor from 3 to N, and `loops close-range N` does so in one call.
#include <fcntl.h>
#include <sched.h>
#include <spawn.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/resource.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

enum { ROUNDS = 41, EVENTS = 100, PAGE_BYTES = 4096, ARGUMENT_BYTES = 200 };

static char* self;
static volatile char* pages;

static double now_ns(void) {
  struct timespec time;
  clock_gettime(CLOCK_MONOTONIC, &time);
  return (double)time.tv_sec * 1e9 + (double)time.tv_nsec;
}

static void spawn(long number, const char* tag) {
  char argument[ARGUMENT_BYTES + 1];
  snprintf(argument, sizeof argument, "%.99s-%0*ld", tag, ARGUMENT_BYTES - 1 - (int)strnlen(tag, 99), number);
  char* words[] = {self, "nothing", argument, NULL};
  const pid_t child = vfork();  // NOLINT(bugprone-unsafe-functions): it only execs
  if (child == 0) {
    execv(self, words);
    _exit(1);
  }
  int status = 1;
  if (child < 0 || waitpid(child, &status, 0) < 0 || status != 0) exit(1);
}

static void call(long index) { syscall(SYS_getppid, index); }
static void fault(long index) { pages[index * PAGE_BYTES] = 1; }
static void miss(long index) { syscall(SYS_access, "/usr/include/no-such-header.h", F_OK, index); }
static void process(long index) { spawn(index, "event"); }

static int by_value(const void* left, const void* right) {
  return (*(const double*)left > *(const double*)right) - (*(const double*)left < *(const double*)right);
}

static double median(double* rounds) {
  qsort(rounds, ROUNDS, sizeof rounds[0], by_value);
  return rounds[ROUNDS / 2];
}

// A shared host's speed drifts by more than the probes cost. This reference call drifts with it, and takes no
// user fault, so a tracer hardly adds to its time.
static double reference_call_ns(void) {
  const size_t bytes = (size_t)EVENTS * PAGE_BYTES;
  madvise((void*)pages, bytes, MADV_DONTNEED);
  const double start = now_ns();
  if (madvise((void*)pages, bytes, MADV_POPULATE_WRITE) != 0) exit(1);
  const double time = now_ns() - start;
  madvise((void*)pages, bytes, MADV_DONTNEED);
  return time;
}

static double in_reference_calls(void (*event)(long), long events) {
  double rounds[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) {
    const double reference_call = reference_call_ns();
    const double start = now_ns();
    for (long index = 0; index < events; ++index) event(index);
    rounds[round] = (now_ns() - start) / (double)events / reference_call;
  }
  return median(rounds);
}

static void events(void) {
  cpu_set_t here;
  CPU_ZERO(&here);
  CPU_SET((size_t)sched_getcpu(), &here);
  sched_setaffinity(0, sizeof here, &here);
  pages = mmap(NULL, (size_t)EVENTS * PAGE_BYTES, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  double rounds[ROUNDS];
  for (int round = 0; round < ROUNDS; ++round) rounds[round] = reference_call_ns();
  printf("{\"reference_call\": %g, ", median(rounds));
  printf("\"call\": %g, ", in_reference_calls(call, EVENTS));
  printf("\"fault\": %g, ", in_reference_calls(fault, EVENTS));
  printf("\"miss\": %g, ", in_reference_calls(miss, EVENTS));
  printf("\"process\": %g}\n", in_reference_calls(process, 1));
}

static double seconds_of(struct timeval time) { return (double)time.tv_sec + (double)time.tv_usec / 1e6; }

static void time_command(long repeats, char** command) {
  posix_spawn_file_actions_t actions;
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  double cpu_s = 0;
  const double start = now_ns();
  for (long repeat = 0; repeat < repeats; ++repeat) {
    pid_t child = 0;
    int status = 1;
    struct rusage usage;
    if (posix_spawnp(&child, command[0], &actions, NULL, command, environ) != 0 ||
        wait4(child, &status, 0, &usage) < 0 || status != 0) {
      fprintf(stderr, "loops: %s failed\n", command[0]);
      exit(1);
    }
    cpu_s += seconds_of(usage.ru_utime) + seconds_of(usage.ru_stime);
  }
  printf("{\"wall_s\": %.6f, \"cpu_s\": %.6f}\n", (now_ns() - start) / 1e9, cpu_s);
  posix_spawn_file_actions_destroy(&actions);
}

int main(int count, char** words) {
  self = words[0];
  const char* verb = count > 1 ? words[1] : "";
  const long number = count > 2 ? strtol(words[2], NULL, 10) : 0;
  if (strcmp(verb, "events") == 0) {
    events();
  } else if (strcmp(verb, "time") == 0 && count > 4) {
    time_command(number, words + 4);
  } else if (strcmp(verb, "call") == 0) {
    for (long index = 0; index < number; ++index) call(index);
  } else if (strcmp(verb, "spawn") == 0 && count > 3) {
    for (long index = 0; index < number; ++index) spawn(index, words[3]);
  } else if (strcmp(verb, "close") == 0) {
    for (int descriptor = 3; descriptor <= number; ++descriptor) close(descriptor);
  } else if (strcmp(verb, "close-range") == 0) {
    close_range(3, (unsigned)number, 0);
  } else if (strcmp(verb, "nothing") != 0) {
    return 2;
  }
  return 0;
}
