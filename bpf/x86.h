// The registers and flags of x86-64.
#pragma once

enum { TS_COMPAT = 0x2 };

// True in a 32-bit system call, and at the exec of a 32-bit program.
static __always_inline bool in_compat_call(const struct task_struct* task) {
  return task->thread_info.status & TS_COMPAT;
}

// The barriers stop clang from merging the loads into one with a computed offset, which CO-RE cannot
// relocate and the verifier refuses.
static __always_inline void read_arguments(const struct pt_regs* regs, bool compat, __u64 arguments[4]) {
  __u64 first = regs->di, second = regs->si, third = regs->dx, fourth = regs->r10;
  asm volatile("" : "+r"(first), "+r"(second), "+r"(third), "+r"(fourth));
  if (compat) {
    fourth = (__u32)second;
    first = (__u32)regs->bx;
    second = (__u32)regs->cx;
    third = (__u32)third;
  }
  arguments[0] = first;
  arguments[1] = second;
  arguments[2] = third;
  arguments[3] = fourth;
}

static __always_inline __u64 first_parameter(const struct pt_regs* regs) { return regs->di; }

static __always_inline __u64 fifth_argument(const struct pt_regs* regs) { return regs->r8; }

static __always_inline __u64 stack_pointer(const struct pt_regs* regs) { return regs->sp; }

static __always_inline __u64 instruction_pointer(const struct pt_regs* regs) { return regs->ip; }

// Negative if the task entered the kernel by a fault or an interrupt.
static __always_inline long entry_number(const struct pt_regs* regs) { return (long)regs->orig_ax; }

// The result of the call that is returning.
static __always_inline long call_result(const struct pt_regs* regs) { return (long)regs->ax; }

// On x86 other CPUs see stores in order, so a compiler barrier is enough.
static __always_inline void order_stores(void) { barrier(); }
