// Attributes kernel time to causes with no hook on any call: a timer interrupts the kernel, and the registers
// that the thread saved on entry say why it is there.
#pragma once

#include "calls.h"
#include "memory.h"

static __always_inline __u64 cause_now(struct task_struct* task) {
  if (task->flags & PF_EXITING) return KT_CAUSE_EXIT;
  if (task->flags & PF_IO_WORKER) return KT_CAUSE_IO;
  const struct pt_regs* regs = user_registers(task);
  const long number = entry_number(regs);
  if (number < 0) return KT_CAUSE_FAULT;
  const struct call call = read_call(regs, call_key(task, (__u64)number));
  if (call_info(call.key)->role == KT_ROLE_STAT && is_by_descriptor(&call)) return KT_CAUSE_IO;
  return call_info(call.key)->cause;
}

// The perf event excludes user mode.
SEC("perf_event")
int on_sample(void* ctx) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct kt_task* state = traced(task);
  if (!state || state->probe_began_ns) return 0;
  __u64 cause = cause_now(task);
  barrier_var(cause);
  if (cause < KT_CAUSES) state->samples[cause]++;
  report_memory(state, WHILE_RUNNING);
  return 0;
}
