// Workloads of great size, and for the kernel's corner cases: extremes NAME NUMBER. As in scenes.c, each
// thread or program marks its work with one access() of a missing file.
#include <fcntl.h>
#include <liburing.h>
#include <linux/openat2.h>
#include <linux/perf_event.h>
#include <pthread.h>
#include <signal.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <sys/wait.h>
#include <time.h>
#include <unistd.h>

static long number;
static char* self;
static pthread_barrier_t everyone;

static void require(int holds) {
  if (holds) return;
  perror("extremes");
  _exit(99);
}

static void mark(void) { require(access("/no/such/file", F_OK) != 0); }

static void wait_for_all(void) {
  for (int status = 0; wait(&status) > 0;) require(status == 0);
}

// Eight parents fork as fast as they can.
static void fork_storm(void) {
  for (int parent = 0; parent < 8; ++parent) {
    if (fork() != 0) continue;
    for (long child = 0; child < number / 8; ++child) {
      if (fork() == 0) {
        mark();
        _exit(0);
      }
      if (child % 50 == 49) wait_for_all();
    }
    wait_for_all();
    _exit(0);
  }
  wait_for_all();
}

static void* mark_and_meet(void* unused) {
  mark();
  pthread_barrier_wait(&everyone);
  return unused;
}

// Starts NUMBER children that are all alive at once.
static void threads(void) {
  pthread_t* ids = calloc((size_t)number, sizeof *ids);
  pthread_attr_t small;
  pthread_attr_init(&small);
  pthread_attr_setstacksize(&small, 64 << 10);
  pthread_barrier_init(&everyone, NULL, (unsigned)number);
  for (long at = 0; at < number; ++at) require(pthread_create(&ids[at], &small, mark_and_meet, NULL) == 0);
  for (long at = 0; at < number; ++at) pthread_join(ids[at], NULL);
  free(ids);
}

static void go_on_as(char* scene) {
  char fewer[32];
  snprintf(fewer, sizeof fewer, "%ld", number - 1);
  execv(self, (char*[]){self, scene, fewer, NULL});
  require(0);
}

static void exec_chain(void) {
  mark();
  if (number > 1) go_on_as("exec-chain");
}

// Each level execs, or the kernel's cost of a fork would grow with the depth.
static void deep_tree(void) {
  mark();
  if (number > 1 && fork() == 0) go_on_as("deep-tree");
  wait_for_all();
}

// Runs a program with NUMBER bytes of arguments.
static void long_arguments(void) {
  if (number <= 0) return;
  static char word[1000];
  static char* words[8192];
  memset(word, 'x', sizeof word - 1);
  char** next = words;
  *next++ = self;
  *next++ = "long-arguments";
  *next++ = "0";
  for (long bytes = 0; bytes < number; bytes += (long)sizeof word) *next++ = word;
  execv(self, words);
  require(0);
}

// Uses NUMBER milliseconds of CPU, most of them in the workers of an io_uring.
static void io_workers(void) {
  static char buffer[8 << 20];
  struct io_uring ring;
  require(io_uring_queue_init(4, &ring, 0) == 0);
  const int zeros = open("/dev/zero", O_RDONLY);
  // The clock also holds what the process used before the recording began.
  for (const clock_t end = clock() + number * (CLOCKS_PER_SEC / 1000); clock() < end;) {
    struct io_uring_sqe* request = io_uring_get_sqe(&ring);
    io_uring_prep_read(request, zeros, buffer, sizeof buffer, 0);
    request->flags |= IOSQE_ASYNC;
    struct io_uring_cqe* done = NULL;
    require(io_uring_submit(&ring) == 1 && io_uring_wait_cqe(&ring, &done) == 0 && done->res > 0);
    io_uring_cqe_seen(&ring, done);
  }
}

// Fills NUMBER MiB, and dies of a signal if that number is negative.
static void fill_and_end(void) {
  const size_t bytes = (size_t)labs(number) << 20;
  char* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
  madvise(memory, bytes, MADV_NOHUGEPAGE);
  require(madvise(memory, bytes, MADV_POPULATE_WRITE) == 0);
  if (number < 0) raise(SIGTERM);
}

// Counts 100 of its own calls as perf stat would, given the id of their tracepoint.
static void count_with_perf(void) {
  struct perf_event_attr event = {
      .type = PERF_TYPE_TRACEPOINT, .size = sizeof event, .config = (__u64)number};
  const int counter = (int)syscall(SYS_perf_event_open, &event, 0, -1, -1, 0);
  for (int round = 0; round < 100; ++round) mark();
  long long count = 0;
  require(read(counter, &count, sizeof count) == sizeof count);
  printf("%lld\n", count);
}

// Makes the file "out-NUMBER" with the call of that number.
static void make_file(void) {
  char path[32];
  snprintf(path, sizeof path, "out-%ld", number);
  const struct open_how how = {.flags = O_WRONLY | O_CREAT, .mode = 0644};
  if (number == SYS_openat2) {
    require(syscall(number, AT_FDCWD, path, &how, sizeof how) >= 0);
  } else if (number == SYS_mknodat) {
    require(syscall(number, AT_FDCWD, path, S_IFREG | how.mode, 0) == 0);
  } else {
    require(syscall(number, path, how.mode) >= 0);
  }
}

// Eight threads use NUMBER milliseconds of CPU between them, and the process lives on for a moment.
static void* spin(void* unused) {
  pthread_barrier_wait(&everyone);
  // clock() is a system call, and a thread that ptrace has stopped there is not queueing. So the calls are
  // rare.
  while (clock() < number * (CLOCKS_PER_SEC / 1000)) {
    for (volatile int round = 0; round < 10000000; ++round) {
    }
  }
  return unused;
}

static void spinning_threads(void) {
  pthread_t ids[8];
  pthread_barrier_init(&everyone, NULL, 8);
  for (int index = 0; index < 8; ++index) require(pthread_create(&ids[index], NULL, spin, NULL) == 0);
  for (int index = 0; index < 8; ++index) pthread_join(ids[index], NULL);
  usleep(100000);
}

static const struct {
  const char* name;
  void (*play)(void);
} kScenes[] = {
    {"fork-storm", fork_storm},
    {"threads", threads},
    {"exec-chain", exec_chain},
    {"deep-tree", deep_tree},
    {"io-workers", io_workers},
    {"long-arguments", long_arguments},
    {"count-with-perf", count_with_perf},
    {"fill-and-end", fill_and_end},
    {"make-file", make_file},
    {"spinning-threads", spinning_threads},
};

int main(int count, char** words) {
  if (count < 3) return 98;
  self = words[0];
  number = strtol(words[2], NULL, 10);
  for (size_t index = 0; index < sizeof kScenes / sizeof kScenes[0]; ++index) {
    if (strcmp(words[1], kScenes[index].name) != 0) continue;
    kScenes[index].play();
    return 0;
  }
  return 98;
}
