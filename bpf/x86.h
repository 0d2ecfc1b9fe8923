// The registers and flags of x86-64.
#pragma once

enum { TS_COMPAT = 0x2 };

// True in a 32-bit system call, and at the exec of a 32-bit program.
static __always_inline bool in_compat_call(const struct task_struct* task) {
  return task->thread_info.status & TS_COMPAT;
}

// The barriers stop clang from merging the loads into one with a computed offset, which CO-RE cannot
// relocate and the verifier refuses.
static __always_inline __u64 call_argument(const struct pt_regs* regs, bool compat, __u32 index) {
  __u64 bx = regs->bx, cx = regs->cx, dx = regs->dx, si = regs->si, di = regs->di, r10 = regs->r10;
  asm volatile("" : "+r"(bx), "+r"(cx), "+r"(dx));
  asm volatile("" : "+r"(si), "+r"(di), "+r"(r10));
  if (index == 0) return compat ? (__u32)bx : di;
  if (index == 1) return compat ? (__u32)cx : si;
  if (index == 2) return compat ? (__u32)dx : dx;
  return compat ? (__u32)si : r10;
}

static __always_inline __u64 first_parameter(const struct pt_regs* regs) { return regs->di; }

static __always_inline __u64 stack_pointer(const struct pt_regs* regs) { return regs->sp; }

static __always_inline __u64 instruction_pointer(const struct pt_regs* regs) { return regs->ip; }

// Negative if the task entered the kernel by a fault or an interrupt.
static __always_inline long entry_number(struct task_struct* task) {
  return (long)((const struct pt_regs*)bpf_task_pt_regs(task))->orig_ax;
}

// The result of the call that is returning.
static __always_inline long call_result(struct task_struct* task) {
  return (long)((const struct pt_regs*)bpf_task_pt_regs(task))->ax;
}

// On x86 other CPUs see stores in order, so a compiler barrier is enough.
static __always_inline void order_stores(void) { barrier(); }
