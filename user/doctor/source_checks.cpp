#include <sys/stat.h>

#include <cerrno>

#include "base/capabilities.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/bpf/features.h"
#include "capture/connector/subscription.h"
#include "capture/connector/taskstats.h"
#include "doctor/checks.h"
#include "model/architecture.h"
#include "record/choose_source.h"

namespace ktrace::doctor {
namespace {

constexpr std::array kTracepoints = {"sched_process_fork", "sched_process_exec", "sched_process_exit",
                                     "sched_switch",       "sys_enter",          "sys_exit",
                                     "page_fault_user",    "task_newtask",       "signal_deliver"};

// A check that starts a source on a child process, which is never allowed to exec.
Check source_check(std::string name, SourceKind kind, CaptureOptions capture, std::string success_text) {
  return {std::move(name), [kind, capture = std::move(capture), success_text = std::move(success_text)] {
            if (capture.names == NameMethod::uprobe && record::likely_makes({}).empty())
              throw CannotTell("there is no make to try them on", "install GNU make");
            // Declared first, so destroyed last: a ptrace source may wait for the child.
            std::optional<record::ChosenSource> chosen;
            record::Command child({"/proc/self/exe"}, std::nullopt);
            chosen = record::choose_source({kind, capture, false}, child, std::nullopt, [](Event&&) {});
            return success_text;
          }};
}

std::string capabilities() {
  const auto has = [all = effective_capabilities()](unsigned number) {
    return (all & capability(number)) != 0;
  };
  std::vector<std::string> held;
  for (const auto& [bit, name] :
       std::to_array<std::pair<unsigned, const char*>>({{CAP_BPF, "CAP_BPF"},
                                                        {CAP_PERFMON, "CAP_PERFMON"},
                                                        {CAP_SYS_ADMIN, "CAP_SYS_ADMIN"},
                                                        {CAP_NET_ADMIN, "CAP_NET_ADMIN"}})) {
    if (has(bit)) held.emplace_back(name);
  }
  if (has(CAP_SYS_ADMIN) || (has(CAP_BPF) && has(CAP_PERFMON))) return join(held, ", ");
  throw Error("BPF needs CAP_BPF and CAP_PERFMON", capture::stage_error("", EPERM).fix());
}

// Only lockdown's stricter level, confidentiality, blocks BPF.
std::string lockdown() {
  const int error = capture::try_kernel_read();
  if (error == 0) return "BPF may read kernel memory";
  const auto levels = read_file("/sys/kernel/security/lockdown");
  if (levels ? levels->find("[confidentiality]") != std::string::npos : error == EINVAL)
    throw Error("lockdown stops BPF from reading kernel memory",
                "boot with lockdown=integrity or lockdown=none");
  if (levels) return "it is not at the level that stops BPF";
  throw CannotTell("no probe may be loaded, and securityfs is not mounted", "run ktrace doctor as root");
}

// The kernel gives its initial namespaces fixed inode numbers.
std::string namespaces() {
  std::vector<std::string> nested;
  for (const auto& [kind, first] : {std::pair<std::string, ino_t>{"user", 0xEFFFFFFD}, {"pid", 0xEFFFFFFC}}) {
    struct stat status {};
    if (stat(("/proc/self/ns/" + kind).c_str(), &status) == 0 && status.st_ino != first)
      nested.push_back(kind);
  }
  if (access("/proc/self/ns", F_OK) != 0)
    throw CannotTell("/proc is not mounted", "mount -t proc proc /proc");
  if (nested.empty()) return "in the host's own user and pid namespaces";
  throw Error("inside a " + join(nested, " and a ") + " namespace",
              "run ktrace outside it: BPF needs the host's user namespace, and the connector needs both");
}

}  // namespace

std::vector<Check> source_checks() {
  using enum SourceKind;
  const auto at = [](Detail detail, NameMethod names = NameMethod::infer, bool seccomp = false) {
    return CaptureOptions{.detail = detail, .names = names, .variables = {}, .seccomp = seccomp};
  };
  std::vector<Check> checks = {
      source_check("bpf", bpf, at(Detail::full), "--source bpf works"),
      {"btf", [] { return capture::require_kernel_types(), "the kernel describes its types"; }},
      {"capabilities", capabilities},
      {"lockdown", lockdown},
      {"namespaces", namespaces}};
  for (const std::string name : kTracepoints) {
    if (name == "page_fault_user" && !kHasFaultTracepoint) continue;
    checks.push_back(
        {"tracepoint:" + name, [name] { return capture::try_tracepoint(name), "a probe attaches"; }});
  }
  checks.insert(
      checks.end(),
      {source_check("tracepoint:syscalls", bpf, at(Detail::lookups), "--detail lookups works"),
       source_check("perf_events", bpf, at(Detail::sampled),
                    "--detail sampled works, and faults can be timed"),
       source_check("uprobes", bpf, at(Detail::process, NameMethod::uprobe), "--names uprobe works"),
       source_check("ptrace", ptrace, at(Detail::count), "--source ptrace works"),
       source_check("seccomp", ptrace, at(Detail::lookups, NameMethod::infer, true), "--seccomp works"),
       {"connector", [] { return capture::Subscription(), "the kernel acknowledges a subscription"; }},
       {"taskstats", [] { return capture::Taskstats(), "the kernel accepts a listener"; }},
       source_check("proc", proc, at(Detail::process), "--source proc works")});
  return checks;
}

}  // namespace ktrace::doctor
