// The registers and flags of arm64. x86.h says what each function means.
#pragma once

enum { TIF_32BIT = 22 };

static __always_inline bool in_compat_call(const struct task_struct* task) {
  return task->thread_info.flags >> TIF_32BIT & 1;
}

// By the end of a call, its result has replaced its first argument in x0.
static __always_inline void read_arguments(const struct pt_regs* regs, bool compat, __u64 arguments[4]) {
  const __u64 mask = compat ? 0xffffffff : ~0ULL;
  arguments[0] = regs->orig_x0 & mask;
  arguments[1] = regs->regs[1] & mask;
  arguments[2] = regs->regs[2] & mask;
  arguments[3] = regs->regs[3] & mask;
}

static __always_inline __u64 first_parameter(const struct pt_regs* regs) { return regs->regs[0]; }

static __always_inline __u64 fifth_argument(const struct pt_regs* regs) { return regs->regs[4]; }

static __always_inline __u64 stack_pointer(const struct pt_regs* regs) { return regs->sp; }

static __always_inline __u64 instruction_pointer(const struct pt_regs* regs) { return regs->pc; }

static __always_inline long entry_number(const struct pt_regs* regs) { return regs->syscallno; }

static __always_inline long call_result(const struct pt_regs* regs) { return (long)regs->regs[0]; }

// BPF has no fence, but an atomic exchange acts as one.
static __always_inline void order_stores(void) {
  __u64 unshared = 0;
  __sync_lock_test_and_set(&unshared, 1);
}
