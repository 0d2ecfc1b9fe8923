// floor CMD...: runs a command while the empty probes are attached.
#include <spawn.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstdio>

#include "floor.skel.h"

int main(int count, char** words) {
  floor_bpf* probes = floor_bpf__open_and_load();
  pid_t child = 0;
  int status = 0;
  if (count < 2 || probes == nullptr || floor_bpf__attach(probes) != 0 ||
      posix_spawnp(&child, words[1], nullptr, nullptr, words + 1, environ) != 0 ||
      waitpid(child, &status, 0) < 0) {
    std::fputs("floor: cannot attach the probes and run the command; usage, as root: floor CMD...\n", stderr);
    return 125;
  }
  return status == 0 ? 0 : 1;
}
