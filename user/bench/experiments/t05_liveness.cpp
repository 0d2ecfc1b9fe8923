// Compares ways to ask whether a process is alive. Each must say yes for a live process, and no once it has
// gone.
#include <sys/syscall.h>

#include <csignal>

#include "base/handle.h"
#include "bench/catalog.h"
#include "bench/fixtures/children.h"

namespace ktrace::bench {
namespace {

struct Target {
  pid_t pid;
  std::string folder;
  Fd handle;
};

Case asking(const char* name, double reference, bool (*is_alive)(const Target&)) {
  return timed(name, Scale::ns, reference, [=](Round& round) {
    std::optional<Child> child(std::in_place, pause);
    const Target target{child->pid(), fmt::format("/proc/{}", child->pid()),
                        Fd(or_throw(syscall(SYS_pidfd_open, child->pid(), 0), "open a pidfd"))};
    round.repeat([&] { return is_alive(target); });
    child.reset();
    verify(!is_alive(target), "it took a dead process for a live one");
  });
}

bool by_kill(const Target& target) { return kill(target.pid, 0) == 0; }
bool by_pidfd(const Target& target) {
  return syscall(SYS_pidfd_send_signal, target.handle.get(), 0, nullptr, 0) == 0;
}
bool by_access(const Target& target) { return access(target.folder.c_str(), F_OK) == 0; }

}  // namespace

Experiment liveness_tax() {
  const Group group{{asking("kill with signal 0", 119, by_kill), asking("pidfd with signal 0", 119, by_pidfd),
                     asking("access /proc/PID", 345, by_access)}};
  return {"T5", "What does it cost to ask whether a process is alive?", {group}};
}

}  // namespace ktrace::bench
