// tests/builds/test_kconfig.py checks this list against the Kconfig files of Linux 6.1.
#include <fmt/format.h>

#include "doctor/doctor.h"

namespace ktrace::doctor {
namespace {

struct Option {
  std::string_view name;
  bool in_defconfig;
  std::string_view purpose;
};

constexpr auto kOptions = std::to_array<Option>({
    {"BPF_SYSCALL", false, "Loading BPF probes"},
    {"BPF_JIT", false, "The probes' loops, which the interpreter does not run"},
    {"BPF_EVENTS", false, "Attaching probes to tracepoints"},
    {"DEBUG_INFO_DWARF_TOOLCHAIN_DEFAULT", false, "What BTF is made from"},
    {"DEBUG_INFO_BTF", false, "The kernel's types. Building it takes pahole, from dwarves"},
    {"FTRACE_SYSCALLS", false, "The tracepoints of --detail lookups"},
    {"MEMCG", false, "Memory figures by cgroup. No source needs it"},
    {"PSI", false, "Pressure figures. No source needs it"},
    {"MODULES", true, "BPF_JIT depends on it before Linux 6.10"},
    {"DEBUG_KERNEL", true, "The choice of debug information depends on it"},
    {"FTRACE", true, "Tracepoints"},
    {"PERF_EVENTS", true, "Timing faults, and --detail sampled"},
    {"UPROBE_EVENTS", true, "Naming make's targets; BPF_EVENTS depends on it"},
    {"IO_URING", true, "A quick exit after uprobes"},
    {"PROC_FS", true, "Every source but BPF"},
    {"CROSS_MEMORY_ATTACH", true, "Reading paths under ptrace"},
    {"SECCOMP_FILTER", true, "--seccomp"},
    {"CONNECTOR", true, "--source connector. It must not be a module"},
    {"PROC_EVENTS", true, "The connector's process events"},
    {"TASKSTATS", true, "The connector's CPU time and faults"},
    {"TASK_DELAY_ACCT", true, "Time spent waiting for a CPU; the connector's CPU time, finer than a tick"},
    {"TASK_XACCT", true, "Bytes read and written; the connector's peak memory"},
    {"TASK_IO_ACCOUNTING", true, "Bytes read and written under ptrace"},
    {"CGROUPS", true, "Checking kernel time against cpu.stat"},
});

constexpr auto kOptionColumns = std::to_array<Column>({{.key = "name", .brief = true, .heading = "option"},
                                                       {"in_defconfig", Unit::id, true},
                                                       {"detail", Unit::text, true}});

}  // namespace

Table kernel_options() {
  std::vector<Row> rows;
  rows.reserve(kOptions.size());
  for (const Option& option : kOptions)
    rows.push_back({fmt::format("CONFIG_{}", option.name), option.in_defconfig, std::string(option.purpose)});
  return table_in_order("kconfig", {}, kOptionColumns, std::move(rows));
}

void write_kconfig(std::ostream& out) {
  for (const bool in_defconfig : {false, true}) {
    out << (in_defconfig ? "\n# x86_64_defconfig has these already. Keep them.\n"
                         : "# What ktrace needs on top of x86_64_defconfig. To apply it:\n"
                           "#   ktrace doctor --kconfig >>.config && make olddefconfig\n");
    for (const Option& option : kOptions) {
      if (option.in_defconfig == in_defconfig)
        out << fmt::format("\n# {}\nCONFIG_{}=y\n", option.purpose, option.name);
    }
  }
}

}  // namespace ktrace::doctor
