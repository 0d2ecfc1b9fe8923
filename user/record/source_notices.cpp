#include "record/source_notices.h"

#include <fmt/format.h>

namespace ktrace::record {

// The figures are those of docs/benchmarks.md.
std::string price_of(SourceKind kind, const CaptureOptions& capture) {
  if (kind == SourceKind::connector)
    return "the proc connector sees no system calls, and can miss a short program's arguments";
  if (kind == SourceKind::proc) {
    return fmt::format("polling /proc every {} ms sees no system calls, and misses short processes",
                       capture.poll_ms);
  }
  if (kind != SourceKind::ptrace) return "";
  const char* slowdown = !sees_lookups(capture.detail) ? "0 to 15%"
                         : capture.seccomp             ? "1.2 to 2.2 times"
                                                       : "1.2 to 4 times";
  return fmt::format(
      "ptrace gives no seconds by cause; it slows a build by about {}, which inflates CPU times, "
      "and breaks setuid programs, LeakSanitizer and debuggers{}",
      slowdown,
      capture.seccomp ? "; with --seccomp, the build's lookups fail if ktrace-helper is killed" : "");
}

void explain_names(Chosen& chosen, const std::string& uprobes_refused) {
  const CaptureOptions& capture = chosen.capture;
  if (chosen.needs_fragment) {
    chosen.notices.push_back(
        (uprobes_refused.empty() ? "" : uprobes_refused + ", so ") +
        "recipes are named by a makefile fragment: the build sees MAKEFILES and KTRACE_TARGET, and each "
        "make does a few more lookups; --names infer leaves the build alone");
  } else if (capture.names == Names::infer && !sees_lookups(capture.detail)) {
    chosen.notices.push_back(fmt::format(
        "--names infer needs system calls, which --detail {} does not see, so recipes get no names",
        name_of(capture.detail)));
  }
}

void explain_live_names(Chosen& chosen, const std::string& uprobes_refused) {
  if (chosen.kind != SourceKind::bpf) {
    chosen.notices.emplace_back(
        "WITHOUT BPF THERE ARE NO SYSTEM CALLS AND NO MAKE TARGETS: only packages, programs, CPU time and "
        "faults. "
        "For the rest, build a kernel with the options of ktrace doctor --kconfig, or wrap the builder: "
        "ktrace "
        "--source ptrace -- CMD");
  } else if (!uprobes_refused.empty() || chosen.capture.names == Names::infer) {
    chosen.notices.push_back((uprobes_refused.empty() ? "" : uprobes_refused + ", so ") +
                             (sees_lookups(chosen.capture.detail)
                                  ? "recipes are named only by inference"
                                  : "recipes get no names: inference needs --detail lookups or more"));
  }
}

}  // namespace ktrace::record
