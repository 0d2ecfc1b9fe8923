// SPDX-License-Identifier: GPL-2.0-or-later
// Programs that do nothing, on the tracepoints that counting needs. No tracer there can cost less.
#define EMPTY(hook) \
  __attribute__((section("tp_btf/" #hook), used)) int on_##hook(void) { return 0; }

EMPTY(sys_enter)
EMPTY(sys_exit)
EMPTY(page_fault_user)
EMPTY(sched_process_fork)
EMPTY(sched_process_exec)
EMPTY(sched_process_exit)

__attribute__((section("license"), used)) char licence_name[] = "GPL";
