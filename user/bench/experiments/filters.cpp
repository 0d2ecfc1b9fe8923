// Measures what seccomp and audit add to a system call. No audit rule is loaded: the existing rules are
// counted.
#include <seccomp.h>
#include <sys/syscall.h>

#include <future>

#include "base/handle.h"
#include "base/syscall_overheads.h"
#include "bench/catalog.h"

namespace ktrace::bench {
namespace {

constexpr long kRefusedArgument = 0x5ecc;

// getpid ignores its argument, but a filter can read it.
void call_getpid(Round& round) {
  const long self = getpid();
  round.repeat([&] { return syscall(SYS_getpid, 0) == self; });
}

void call_function(Round& round) {
  int64_t (*volatile next)(int64_t) = [](int64_t number) { return number + 1; };
  int64_t calls = 0;
  round.repeat([&] { return (calls = next(calls)) > 0; });
  verify(calls == round.repeats, "a call was left out");
}

// A filter stays with its thread. Since Linux 5.11, one that judges a call by its number alone is not even
// run.
void under_filter(Round& round, int refused_call) {
  std::async(std::launch::async, [&] {
    const Handle<void, seccomp_release> filter(seccomp_init(SCMP_ACT_ALLOW));
    const scmp_arg_cmp match{0, SCMP_CMP_EQ, kRefusedArgument, 0};
    int error = seccomp_rule_add_array(filter.get(), SCMP_ACT_ERRNO(EDOM), refused_call, 1, &match);
    if (error == 0) error = seccomp_load(filter.get());
    if (error != 0) throw system_error("cannot load a seccomp filter", -error);
    verify(syscall(refused_call, kRefusedArgument) < 0 && errno == EDOM,
           "the filter let a refused call through");
    call_getpid(round);
  }).get();
}

void count_audit_rules(Round& round) {
  const auto rules = count_syscall_audit_rules();
  if (!rules) throw Error("the kernel will not list its audit rules", "run as root, outside any container");
  round.values[""] = static_cast<double>(*rules);
  round.note =
      "Each call above has paid for these. In the reference, rules took getpid to 203 ns, and to 173 with a "
      "tuned kernel.";
  round.last = true;
}

}  // namespace

Experiment filters_experiment() {
  const Group group{
      {timed("getpid", Scale::ns, 133.8, call_getpid),
       timed("a plain function", Scale::ns, 1.39, call_function),
       timed("getpid under seccomp", Scale::ns, 144.8, [](Round& round) { under_filter(round, SYS_getuid); }),
       timed("getpid under seccomp that reads arguments", Scale::ns, {},
             [](Round& round) { under_filter(round, SYS_getpid); }),
       {"audit rules in force", {{Scale::count}}, count_audit_rules, false}}};
  return {"filters", "What do seccomp and audit add to a call?", {group}};
}

}  // namespace ktrace::bench
