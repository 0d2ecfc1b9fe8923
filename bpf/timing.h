// Enter-to-exit timing: the time from a thread's entry into the kernel to its return, less its time off the
// CPU. A thread has at most one timer running, so a fault inside a call is charged to the call.
#pragma once

#include "state.h"

struct span {
  __u64 cpu_ns;
  __u64 wait_ns;
};

enum off_cpu_reason { PREEMPTED, ASLEEP, ASLEEP_IN_FAULT };

static __always_inline void start_timer(struct kt_task* state, __u64 now) {
  state->away_ns = state->slept_ns = 0;
  state->entered_ns = now;
}

// The caller reads `now` first. Where probes can be preempted, a switch here can then shorten one CPU time,
// but never add a wait to it.
static __always_inline struct span stop_timer(struct kt_task* state, __u64 now) {
  if (state->entered_ns == 0) return (struct span){};
  const __u64 away = state->away_ns;
  const __s64 cpu = (__s64)(now - state->entered_ns - away);
  state->entered_ns = 0;
  return (struct span){cpu > 0 ? (__u64)cpu : 0, away};
}

static __always_inline enum off_cpu_reason off_cpu_reason_of(struct task_struct* task, bool preempted) {
  const __u32 run_state = task->__state;
  if (preempted || run_state == 0) return PREEMPTED;
  const bool elsewhere = run_state & TASK_STOPPED_OR_TRACED || task->flags & (PF_EXITING | PF_IO_WORKER) ||
                         task->jobctl & JOBCTL_TRAP_FREEZE;
  return !elsewhere && entry_number(user_registers(task)) < 0 ? ASLEEP_IN_FAULT : ASLEEP;
}

static __always_inline void note_switch_out(struct kt_task* state, __u64 now,
                                            enum off_cpu_reason off_cpu_reason) {
  state->switched_ns = now;
  state->off_cpu_reason = (__u8)off_cpu_reason;
}

static __always_inline void note_switch_in(struct kt_task* state, __u64 now) {
  const __u64 away = state->switched_ns && now > state->switched_ns ? now - state->switched_ns : 0;
  state->switched_ns = now;
  state->away_ns += away;
  if (state->off_cpu_reason != PREEMPTED) state->slept_ns += away;
  if (state->off_cpu_reason == ASLEEP_IN_FAULT) state->fault_wait_ns += away;
}

// A probe whose cost varies times itself, and takes that time out of the running timer.
static __always_inline void begin_probe(struct kt_task* state, __u64 now) {
  state->probe_began_ns = now - state->away_ns;
}

static __always_inline void end_probe(struct kt_task* state) {
  const __s64 spent = (__s64)(bpf_ktime_get_ns() - state->away_ns - state->probe_began_ns);
  state->probe_began_ns = 0;
  if (spent <= 0) return;
  state->usage.probe_ns += (__u64)spent;
  if (state->entered_ns) state->entered_ns += (__u64)spent;
}

// The current thread's CPU time, with the slice that the kernel has not yet added to its total.
static __always_inline __u64 cpu_clock(const struct kt_task* state) {
  return state->off_cpu_ns ? bpf_ktime_get_ns() - state->off_cpu_ns : 0;
}
