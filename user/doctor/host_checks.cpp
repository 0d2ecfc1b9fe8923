#include "base/cgroups.h"
#include "base/files.h"
#include "base/syscall_overheads.h"
#include "base/text.h"
#include "base/units.h"
#include "doctor/checks.h"

namespace ktrace::doctor {
namespace {

// The mount point of cgroup v2, or empty if it is not mounted.
std::string cgroup_root() {
  const auto mounts = cgroup_mounts(kCgroupV2);
  return mounts.empty() ? "" : mounts[0].point;
}

std::string cgroup_v2() {
  const std::string root = cgroup_root();
  if (!root.empty() && line_after(root + "/cpu.stat", "system_usec"))
    return "cpu.stat can be read under " + root;
  throw Error("there is no cpu.stat to check kernel time against",
              "use a kernel with CONFIG_CGROUPS=y, and: mount -t cgroup2 none /sys/fs/cgroup");
}

std::string memcg() {
  const std::string root = cgroup_root();
  if (!root.empty() && has_word(line_after(root + "/cgroup.controllers", "").value_or(""), "memory"))
    return "the memory controller is in cgroup v2";
  if (line_after("/proc/cgroups", "memory\t").value_or("").ends_with("\t1"))
    return "the memory controller is on, but not in this cgroup v2 tree";
  throw Error("there is no memory controller, so no memory figures by cgroup",
              "use a kernel with CONFIG_MEMCG=y, booted without cgroup_disable=memory");
}

std::string psi() {
  if (line_after("/proc/pressure/cpu", "some ")) return "/proc/pressure can be read";
  throw Error("there are no pressure figures", "use a kernel with CONFIG_PSI=y, booted with psi=1");
}

std::string delay_accounting() {
  const auto setting = line_after("/proc/sys/kernel/task_delayacct", "");
  if (setting == "1") return "taskstats has each task's delays";
  if (setting) throw Error("it is off, so taskstats has no I/O delays", "sysctl kernel.task_delayacct=1");
  throw Error("it is not built in, so the connector's CPU times are whole ticks",
              "use a kernel with CONFIG_TASK_DELAY_ACCT=y");
}

std::string pti() {
  const auto isolated = page_tables_are_isolated();
  if (!isolated) throw CannotTell("/proc/cpuinfo lists no x86 flags");
  if (!*isolated) return "page-table isolation is off";
  throw Error("page-table isolation is on, which slows each call and fault",
              "use a CPU without Meltdown; only if every job is trusted, boot with pti=off");
}

std::string audit() {
  const auto rules = count_syscall_audit_rules();
  if (!rules)
    throw CannotTell("the kernel will not list its rules",
                     "run ktrace doctor as root, outside any container");
  if (*rules == 0) return "no rule watches system calls";
  throw Error(counted(*rules, "rule is", "rules are") + " tried on system calls, which slows each",
              "see auditctl -l, and drop those that a build host does not need");
}

}  // namespace

std::vector<Check> host_checks() {
  return {{"cgroup_v2", cgroup_v2},
          {"memcg", memcg},
          {"psi", psi},
          {"delay_accounting", delay_accounting},
          {"pti", pti},
          {"audit", audit}};
}

}  // namespace ktrace::doctor
