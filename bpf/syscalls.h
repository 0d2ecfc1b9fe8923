// Counts and times system calls. The entry probe only notes which call began. The call is counted when it
// returns, since only then is its path sure to be in memory. A call that never returns is reported as
// `open_call`.
#pragma once

#include "cpu_state.h"
#include "lookups.h"
#include "memory.h"
#include "messages.h"
#include "usage.h"

// A call that takes so long may have mapped or freed much memory.
enum { LONG_CALL_NS = 100 * 1000 };

VERIFIED_ONCE send_path(struct kt_task* state, const struct call* call, __u32 type, __u32 outcome) {
  struct scratch* scratch = scratch_of(SCRATCH_CALL);
  if (!state || !call || !scratch) return 0;
  // A builder checks every file of a build at once, far faster than anything else that it sends.
  if (type == KT_RECORD_CHECKED_PATH && !has_room_for_files()) return 0;
  update_cwd(state, scratch);
  struct kt_event* event = &scratch->event;
  begin_event(event, type, state);
  event->check.outcome = settings.timed ? (__u8)outcome : KT_OTHER_ERROR;
  if (settings.timed && type == KT_RECORD_CHECKED_PATH && outcome == KT_HIT) read_check(&event->check, call);
  const long copied = bpf_probe_read_user_str(event->text, KT_PATH_BYTES, path_argument(call));
  if (copied <= 1) return 0;
  return (dir_argument(call) == AT_FDCWD || event->text[0] == '/') && send_event(event, (__u64)copied - 1);
}

// What a builder checked tells why a recipe ran. And where no uprobe names a recipe, the loader infers the
// target from the paths that the recipe wrote and that make checked.
static __always_inline void maybe_send_touched_path(struct kt_task* state, const struct call* call, __u8 role,
                                                    long result) {
  const __u32 flags = state->flags;
  const bool infers =
      flags & KT_TASK_MAKE && (flags & (KT_TASK_PROBED | KT_TASK_PROBED_LATE)) != KT_TASK_PROBED;
  enum kt_record_type type = KT_RECORD_CHECKED_PATH;
  if (role == KT_ROLE_STAT) {
    if (!infers && !(settings.timed && flags & (KT_TASK_MAKE | KT_TASK_BUILDER))) return;
  } else {
    if ((flags & (KT_TASK_MAKE | KT_TASK_UNNAMED)) != KT_TASK_UNNAMED || result < 0) return;
    if (!(role == KT_ROLE_OPEN ? opens_to_write(call) : role == KT_ROLE_CREATE)) return;
    type = KT_RECORD_WRITTEN_PATH;
  }
  begin_probe(state, bpf_ktime_get_ns());
  send_path(state, call, type, outcome_of(role, result));
  end_probe(state);
}

static __always_inline void enter_call(__u64 number) {
  struct task_struct* task = bpf_get_current_task_btf();
  volatile struct cpu_state* cpu = this_cpu_state(task);
  if (!cpu || !cpu->traced) return;
  const __u32 key = call_key(task, number);
  // At an exec or an exit, this is the last chance to read the program's peak memory.
  struct kt_task* state = call_info(key)->role >= KT_ROLE_EXEC ? traced(task) : NULL;
  if (state) {
    state->usage.peak_pages = peak_pages_now(task);
    if (!(state->flags & KT_TASK_FORKED)) report_memory(state, AT_END);
  }
  cpu->call = key;
  if (settings.timed) cpu->entered_ns = bpf_ktime_get_ns();
}

static __always_inline bool is_variant(const struct call* call, __u8 role, long result) {
  if (role == KT_ROLE_STAT) return is_by_descriptor(call);
  return role == KT_ROLE_READLINK ? result == -EINVAL : role == KT_ROLE_EXEC && result < 0;
}

static __always_inline bool looked_up_a_path(__u8 role, bool variant) {
  if (role == KT_ROLE_STAT) return !variant;
  return role == KT_ROLE_EXEC ? variant : role <= KT_ROLE_READLINK;
}

// For a call that has a role. Returns whether it is a variant.
static __always_inline bool inspect_call(struct kt_task* state, const struct call* call, __u8 role,
                                         long result, __u64 cpu_ns, __u64 now) {
  if (role == KT_ROLE_WRITE || role == KT_ROLE_WRITEV) {
    maybe_send_message(state, call, result);
    return false;
  }
  const bool variant = is_variant(call, role, result);
  if (settings.timed && looked_up_a_path(role, variant))
    maybe_report_lookup(state, call, role, result, cpu_ns, now);
  if (settings.timed && result == 0 && (role == KT_ROLE_CREATE || role == KT_ROLE_REMOVE)) {
    begin_probe(state, now);
    report_name_change(state, call);
    end_probe(state);
  }
  if (!variant && state->flags & (KT_TASK_MAKE | KT_TASK_BUILDER | KT_TASK_UNNAMED))
    maybe_send_touched_path(state, call, role, result);
  return variant;
}

static __always_inline void leave_call(const struct pt_regs* regs, long result) {
  struct task_struct* task = bpf_get_current_task_btf();
  struct cpu_state* cpu = this_cpu_state(task);
  if (!cpu || !cpu->traced) return;
  const __u64 now = settings.timed ? bpf_ktime_get_ns() : 0;
  struct kt_task* state = traced(task);
  if (!state) return;
  flush_pending_entry(state, cpu);
  struct span span = settings.timed ? stop_timer(state, now) : (struct span){};
  // The number comes from the entry: by now rt_sigreturn's is -1 and execveat's is execve's.
  __u32 key = state->usage.open_call;
  state->usage.open_call = 0;
  if (key & KT_KEY_COMPAT) result = (int)result;
  if (key == 0) {
    // No entry: either a new child's return from fork, or a call that seccomp refused.
    key = call_key(task, (__u64)entry_number(regs));
    if (!is_error(result)) {
      if (settings.timed && state->flags & KT_TASK_IN_FORK) slot_for(state, task, key)->cpu_ns += span.cpu_ns;
      state->flags &= ~(__u32)KT_TASK_IN_FORK;
      return;
    }
    span = (struct span){};
  }
  const __u8 role = call_info(key)->role;
  if (role != KT_ROLE_NONE) {
    const struct call call = read_call(regs, key);
    if (inspect_call(state, &call, role, result, span.cpu_ns, now)) key |= KT_KEY_VARIANT;
  }
  struct kt_call_slot* slot = slot_for(state, task, key);
  slot->calls++;
  if (is_error(result)) slot->errors++;
  if (settings.timed) {
    slot->cpu_ns += span.cpu_ns;
    slot->wait_ns += span.wait_ns;
    if (span.cpu_ns > LONG_CALL_NS) report_memory(state, WHILE_RUNNING);
  }
}

SEC("tp_btf/sys_enter")
int BPF_PROG(on_sys_enter, struct pt_regs* regs, long number) {
  enter_call((__u64)number);
  return 0;
}

SEC("tp_btf/sys_exit")
int BPF_PROG(on_sys_exit, struct pt_regs* regs, long result) {
  leave_call(regs, result);
  return 0;
}

// These two read the task's registers, and not the syscalls:* event. That event's layout differs between
// kernels, and on RHEL 9.3 neither BTF nor tracefs describes it. A result of 0 would hide the event from
// every user of perf on the host.
SEC("tracepoint")
int on_lookup_enter(void* event) {
  enter_call((__u32)entry_number(user_registers(bpf_get_current_task_btf())));
  return 1;
}

SEC("tracepoint")
int on_lookup_exit(void* event) {
  const struct pt_regs* regs = user_registers(bpf_get_current_task_btf());
  leave_call(regs, call_result(regs));
  return 1;
}
