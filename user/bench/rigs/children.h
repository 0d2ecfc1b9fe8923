// Starting processes and programs.
#pragma once

#include <sys/types.h>

#include "bench/experiment.h"

namespace ktrace::bench {

// A forked process that runs `work`, and ends with its owner.
class Child {
 public:
  explicit Child(const std::function<void()>& work);
  ~Child();
  Child(const Child&) = delete;
  Child& operator=(const Child&) = delete;

  [[nodiscard]] pid_t pid() const { return pid_; }

 private:
  pid_t pid_;
};

// Waits for it. -1 if a signal ended it.
int exit_code(pid_t child);

// Each says whether the child ended as it should.
bool fork_and_wait();
bool spawn_and_wait(const std::string& program);

// Its path. Throws if it is not on PATH, and names Debian's package.
std::string find_tool(const std::string& name, const std::string& package);

// Runs it in `folder`, where it also keeps its temporary files. Throws with what it printed if it fails.
void run_tool(std::vector<std::string> command, const std::string& folder);

}  // namespace ktrace::bench
