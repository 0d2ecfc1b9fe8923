// Programs that use memory in one way each: memory NAME MEBIBYTES [MILLISECONDS | FILE].
#include <fcntl.h>
#include <pthread.h>
#include <stdint.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>
#include <unistd.h>

enum { PAGE_BYTES = 4096, CHILDREN = 4, THREADS = 30, STACK_BYTES = 4 << 20 };

static size_t bytes;
static const char* word;

static void require(int holds) {
  if (holds) return;
  perror("memory");
  _exit(99);
}

static char* touch(char* memory, size_t size) {
  for (size_t at = 0; at < size; at += PAGE_BYTES) ((volatile char*)memory)[at] = 1;
  return memory;
}

static char* map(int flags, int file) {
  char* memory = mmap(NULL, bytes, PROT_READ | PROT_WRITE, flags, file, 0);
  require(memory != MAP_FAILED);
  return memory;
}

static char* fill(int flags) { return touch(map(flags | MAP_ANONYMOUS, -1), bytes); }

static void* pause_a_while(void* unused) {
  usleep((useconds_t)strtol(word, NULL, 10) * 1000);
  return unused;
}

static void hold(void) {
  fill(MAP_PRIVATE);
  pause_a_while(NULL);
}

// The children live at the same time, and write to `written` if there is any.
static void fork_children(char* written) {
  for (int child = 0; child < CHILDREN; ++child) {
    if (fork() != 0) continue;
    if (written) touch(written, bytes);
    pause_a_while(NULL);
    _exit(0);
  }
  while (wait(NULL) > 0) continue;
}

static void fork_and_share(void) {
  fill(MAP_PRIVATE);
  fork_children(NULL);
}

static void fork_and_copy(void) { fork_children(fill(MAP_PRIVATE)); }

static void fork_and_rewrite(void) {
  char* memory = fill(MAP_PRIVATE);
  const pid_t child = fork();
  if (child != 0) touch(memory, bytes);
  pause_a_while(NULL);
  if (child != 0) wait(NULL);
}

// Both fault a great deal after the fork, and neither copies a page.
static void fork_and_churn(void) {
  fill(MAP_PRIVATE);
  const pid_t child = fork();
  bytes /= 32;
  for (int round = 0; round < 64; ++round) munmap(fill(MAP_PRIVATE), bytes);
  pause_a_while(NULL);
  if (child != 0) wait(NULL);
}

static void use_shared_memory(void) { fork_children(fill(MAP_SHARED)); }

static void hold_twice(void) {
  munmap(fill(MAP_PRIVATE), bytes);
  hold();
}

static void fault_anonymous(void) { fill(MAP_PRIVATE); }

static void fault_heap(void) { touch(sbrk((intptr_t)bytes), bytes); }

static void fault_stack(void) {
  char frame[STACK_BYTES];
  for (size_t done = 0; done < bytes; done += STACK_BYTES) {
    for (size_t at = STACK_BYTES; at > 0; at -= PAGE_BYTES) ((volatile char*)frame)[at - 1] = 1;
    madvise(frame + (PAGE_BYTES - (size_t)frame % PAGE_BYTES), STACK_BYTES - 2 * PAGE_BYTES, MADV_DONTNEED);
  }
}

// A write faults once for each page, where a read maps the page's neighbours too. The many small mappings
// make the kernel's tree of them deep.
static void fault_file(void) {
  const int file = open(word, O_RDWR | O_CREAT, 0600);
  require(ftruncate(file, (off_t)bytes) == 0);
  for (int small = 0; small < 3000; ++small)
    require(mmap(NULL, PAGE_BYTES, small % 2 ? PROT_READ : PROT_NONE, MAP_PRIVATE | MAP_ANONYMOUS, -1, 0) !=
            MAP_FAILED);
  touch(map(MAP_PRIVATE, file), bytes);
}

static void sleep_in_threads(void) {
  pthread_t threads[THREADS];
  for (int at = 0; at < THREADS; ++at) require(pthread_create(&threads[at], NULL, pause_a_while, NULL) == 0);
  for (int at = 0; at < THREADS; ++at) pthread_join(threads[at], NULL);
}

static const struct {
  const char* name;
  void (*play)(void);
} kUses[] = {
    {"hold", hold},
    {"twice", hold_twice},
    {"fork", fork_and_share},
    {"copy", fork_and_copy},
    {"rewrite", fork_and_rewrite},
    {"churn", fork_and_churn},
    {"shared", use_shared_memory},
    {"anon", fault_anonymous},
    {"heap", fault_heap},
    {"stack", fault_stack},
    {"file", fault_file},
    {"threads", sleep_in_threads},
};

int main(int count, char** arguments) {
  if (count < 3) return 98;
  bytes = (size_t)strtol(arguments[2], NULL, 10) << 20;
  word = count > 3 ? arguments[3] : "0";
  prctl(PR_SET_THP_DISABLE, 1, 0, 0, 0);
  for (size_t index = 0; index < sizeof kUses / sizeof kUses[0]; ++index) {
    if (strcmp(arguments[1], kUses[index].name) != 0) continue;
    kUses[index].play();
    return 0;
  }
  return 98;
}
