// Measures the start of a sandbox: clone, exec of `true`, and wait.
#include <sched.h>
#include <sys/syscall.h>

#include <array>
#include <csignal>
#include <numeric>

#include "base/files.h"
#include "bench/catalog.h"
#include "bench/fixtures/children.h"

namespace ktrace::bench {
namespace {

constexpr auto kKinds = std::to_array<std::pair<int, const char*>>({{CLONE_NEWUSER, "user"},
                                                                    {CLONE_NEWNS, "mnt"},
                                                                    {CLONE_NEWPID, "pid"},
                                                                    {CLONE_NEWNET, "net"},
                                                                    {CLONE_NEWIPC, "ipc"},
                                                                    {CLONE_NEWUTS, "uts"}});

int run_with(int flags, const auto& work) {
  const auto child = static_cast<pid_t>(syscall(SYS_clone, flags | SIGCHLD, 0, 0, 0, 0));
  if (child < 0)
    throw system_error("cannot make the namespaces", errno,
                       "see user.max_user_namespaces, and any seccomp profile");
  if (child == 0) _exit(work());
  return exit_code(child);
}

std::vector<std::string> own_namespaces() {
  std::vector<std::string> names;
  names.reserve(kKinds.size());
  for (const auto& kind : kKinds) names.push_back(read_link(std::string("/proc/self/ns/") + kind.second));
  return names;
}

// The child gets new namespaces of the first `kinds` entries of kKinds.
Case sandbox(const char* name, double reference, size_t kinds) {
  return timed(name, Scale::us, reference, [=](Round& round) {
    int flags = 0;
    for (size_t at = 0; at < kinds; ++at) flags |= kKinds.at(at).first;
    const auto changed = [outside = own_namespaces()] {
      return std::inner_product(outside.begin(), outside.end(), own_namespaces().begin(), 0, std::plus(),
                                std::not_equal_to());
    };
    verify(std::cmp_equal(run_with(flags, changed), kinds),
           "the child is not in as many new namespaces as it should be");
    std::string program = find_tool("true", "coreutils");
    const std::array<char*, 2> argv = {program.data(), nullptr};
    round.repeat(
        [&] { return run_with(flags, [&] { return execve(argv[0], argv.data(), &argv[1]); }) == 0; });
  });
}

}  // namespace

Experiment namespace_tax() {
  const Group group{{sandbox("fork+exec", 1649, 0),
                     sandbox("fork+exec in user and mount namespaces", 2050, 2),
                     sandbox("fork+exec in six namespaces", 2742, 6)}};
  return {"T14", "What do namespaces add to starting a program?", {group}};
}

}  // namespace ktrace::bench
