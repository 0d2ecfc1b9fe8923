// The registers and flags of arm64. x86.h says what each function means.
#pragma once

enum { TIF_32BIT = 22 };

static __always_inline bool in_compat_call(const struct task_struct* task) {
  return task->thread_info.flags >> TIF_32BIT & 1;
}

// By the end of a call, its result has replaced its first argument in x0.
static __always_inline __u64 call_argument(const struct pt_regs* regs, bool compat, __u32 index) {
  __u64 x0 = regs->orig_x0, x1 = regs->regs[1], x2 = regs->regs[2], x3 = regs->regs[3];
  asm volatile("" : "+r"(x0), "+r"(x1), "+r"(x2), "+r"(x3));
  const __u64 value = index == 0 ? x0 : index == 1 ? x1 : index == 2 ? x2 : x3;
  return compat ? (__u32)value : value;
}

static __always_inline __u64 first_parameter(const struct pt_regs* regs) { return regs->regs[0]; }

static __always_inline __u64 stack_pointer(const struct pt_regs* regs) { return regs->sp; }

static __always_inline __u64 instruction_pointer(const struct pt_regs* regs) { return regs->pc; }

static __always_inline long entry_number(struct task_struct* task) {
  return ((const struct pt_regs*)bpf_task_pt_regs(task))->syscallno;
}

static __always_inline long call_result(struct task_struct* task) {
  return (long)((const struct pt_regs*)bpf_task_pt_regs(task))->regs[0];
}

// BPF has no fence, but an atomic exchange acts as one.
static __always_inline void order_stores(void) {
  __u64 unshared = 0;
  __sync_lock_test_and_set(&unshared, 1);
}
