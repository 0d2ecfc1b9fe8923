// Counts system calls for --detail light. A hook on calls slows every task of the host, so the loader
// attaches this one only for short windows, or while it wants every call. A call is counted as it returns,
// from the task's registers alone. So no state outlives a window, and a call that began before the attach
// counts too.
#pragma once

#include "syscalls.h"
#include "windows_abi.h"

enum { ENOSYS = 38 };

volatile struct kt_windows windows = {};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, struct kt_window_delay);
} window_delays SEC(".maps");

// The hook slows the tasks that it counts, so a window would hold too little of their work. Each CPU's window
// is therefore longer by the time that the hook has taken from that CPU.
static __always_inline bool falls_in_window(void) {
  const __u32 only = 0;
  struct kt_window_delay* cpu = bpf_map_lookup_elem(&window_delays, &only);
  if (!cpu) return false;
  const __u64 end_ns = windows.end_ns;
  if (cpu->end_ns != end_ns) *cpu = (struct kt_window_delay){end_ns, 0};
  if (bpf_ktime_get_ns() >= end_ns + cpu->delay_ns) return false;
  cpu->delay_ns += windows.call_ns;
  return true;
}

static __always_inline void count_call(struct kt_task* state, struct task_struct* task, __u32 key,
                                       bool failed) {
  if (!windows.count_all) {
    if (!falls_in_window()) return;
    key |= KT_KEY_IN_WINDOW;
  }
  struct kt_call_slot* slot = slot_for(state, task, key);
  slot->calls++;
  if (failed) slot->errors++;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_window_call, struct pt_regs* regs, long result) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct kt_task* state = traced(task);
  if (!state) return 0;
  const bool compat = in_compat_call(task);
  if (compat) result = (int)result;
  long number = entry_number(regs);
  // rt_sigreturn erases its own number.
  if (number == -1 && result != -ENOSYS) number = compat ? windows.sigreturn[1] : windows.sigreturn[0];
  __u32 key = call_key(task, (__u64)number);
  const __u8 role = call_info(key)->role;
  // A new child's return from fork is no call of its own.
  if (result == 0 && role != KT_ROLE_EXEC && call_info(key)->cause == KT_CAUSE_SPAWN) return 0;
  const struct call call = read_call(regs, key);
  if (is_variant(&call, role, result)) key |= KT_KEY_VARIANT;
  count_call(state, task, key, is_error(result));
  return 0;
}

// Counts exit and exit_group, which never return. This is attached before on_exit, which sends the counts.
SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_window_exit) {
  struct task_struct* task = bpf_get_current_task_btf();
  const __u32 key = call_key(task, (__u64)entry_number(user_registers(task)));
  struct kt_task* state = call_info(key)->role == KT_ROLE_EXIT ? traced(task) : NULL;
  if (state) count_call(state, task, key, false);
  return 0;
}

// Only the loader can tell that an exec begins a package of --count-package, and until it has, that package's
// calls go uncounted. So this wakes it, with an empty record that it never sees. This is attached after
// on_exec.
SEC("tp_btf/sched_process_exec")
int BPF_PROG(wake_at_exec) {
  if (windows.count_all || !traced(bpf_get_current_task_btf())) return 0;
  void* record = bpf_ringbuf_reserve(&ring, sizeof(__u64), 0);
  if (record) bpf_ringbuf_discard(record, BPF_RB_FORCE_WAKEUP);
  return 0;
}
