// Page faults in user mode. No tracepoint marks the end of one, but the kernel's software perf events do.
#pragma once

#include "timing.h"

// The first instruction of a program's own code is a fault, and the end of the dynamic loader's work.
static __always_inline void note_startup(struct kt_task* state, const struct pt_regs* regs) {
  if (instruction_pointer(regs) - state->code_start >= state->code_bytes) return;
  state->code_bytes = 0;
  const __u64 now = cpu_clock(state);
  if (state->exec_cpu_ns && now > state->exec_cpu_ns) state->usage.startup_ns += now - state->exec_cpu_ns;
}

SEC("tp_btf/page_fault_user")
int BPF_PROG(on_fault, unsigned long address, struct pt_regs* regs) {
  struct kt_task* state = traced(bpf_get_current_task_btf());
  if (!state) return 0;
  state->usage.faults++;
  if (!settings.timed) return 0;
  note_startup(state, regs);
  open_bracket(state);
  return 0;
}

// A fault that ends in a signal never comes here. Its bracket is dropped when the next one opens.
SEC("perf_event")
int on_fault_end(void* ctx) {
  struct kt_task* state = traced(bpf_get_current_task_btf());
  if (!state || state->usage.open_call) return 0;
  const struct span span = close_bracket(state, bpf_ktime_get_ns());
  state->usage.fault_ns += span.cpu_ns;
  state->usage.fault_wait_ns += span.wait_ns;
  return 0;
}
