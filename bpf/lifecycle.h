// Follows the traced tree through fork, exec and exit.
#pragma once

#include "calls.h"
#include "cpu_state.h"
#include "files.h"
#include "make.h"
#include "memory.h"
#include "paths.h"
#include "scope.h"
#include "usage.h"

// Returns null if there is no memory for it.
static __always_inline struct kt_task* new_child_state(const struct kt_task* parent,
                                                       struct task_struct* child_task) {
  // The kernel's allocator for probes never waits, so it can fail for a moment with memory to spare.
  struct kt_task* child = NULL;
  for (int tries = 0; tries < 3 && !child; tries++)
    child = bpf_task_storage_get(&tasks, child_task, NULL, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (!child) {
    count_loss(KT_LOSS_NO_STORAGE);
    return NULL;
  }
  child->usage.header = parent->usage.header;
  child->usage.thread = new_id();
  // Time the child's half of the fork, which begins off the CPU.
  const __u64 now = bpf_ktime_get_ns();
  if (settings.timed) child->entered_ns = child->switched_ns = now;
  restart_memory(child, now);
  return child;
}

static __always_inline void follow_thread(const struct kt_task* parent, struct task_struct* child_task,
                                          struct kt_event* event) {
  struct kt_task* child = new_child_state(parent, child_task);
  if (!child) return;
  child->flags = parent->flags | KT_TASK_IN_FORK;
  child->earlier_peak_pages = parent->earlier_peak_pages;
  child->inherited_pages = parent->inherited_pages;
  child->sent_pages = parent->sent_pages;
  // An older kernel clears this flag as the worker exits, before its totals are read.
  if (child_task->flags & PF_IO_WORKER) child->usage.traits |= KT_IO_WORKER;
  begin_event(event, KT_RECORD_THREAD, child);
  send_event(event, 0);
}

static __always_inline void follow_process(struct kt_task* parent, struct task_struct* child_task,
                                           struct scratch* scratch) {
  if (settings.scope == KT_SCOPE_CGROUP && !is_under_cgroup(child_task, settings.scope_id)) return;
  struct kt_task* child = new_child_state(parent, child_task);
  if (!child) return;
  struct kt_event* event = &scratch->event;
  update_cwd(parent, scratch);
  child->cwd_fingerprint = parent->cwd_fingerprint;
  if (settings.memory) note_memory_at_fork(parent, child, child_task->mm);
  child->usage.header.process = child->usage.thread;
  child->usage.header.pid = pid_at_level(child_task, pid_level);
  begin_event(event, KT_RECORD_FORK, child);
  event->fork.parent = parent->usage.header.process;
  const __u64 text_bytes = describe_job(event, parent);
  child->flags = KT_TASK_FORKED | KT_TASK_IN_FORK;
  if (parent->flags & KT_TASK_MAKE ? event->header.flags == 0 : parent->flags & KT_TASK_UNNAMED) {
    child->flags |= KT_TASK_UNNAMED;
    parent->flags |= KT_TASK_PROBED_LATE;
  }
  send_event(event, text_bytes);
}

// Fires before the child first runs, so none of its events is missed.
SEC("tp_btf/sched_process_fork")
int BPF_PROG(on_fork, struct task_struct* parent_task, struct task_struct* child_task) {
  struct kt_task* parent = traced(parent_task);
  if (!parent) return 0;
  struct scratch* scratch = scratch_of(SCRATCH_FORK);
  struct cpu_state* cpu = this_cpu_state(parent_task);
  if (!scratch || !cpu) return 0;
  flush_pending(parent, cpu);
  begin_probe(parent, bpf_ktime_get_ns());
  if (child_task->tgid == parent_task->tgid) {
    follow_thread(parent, child_task, &scratch->event);
  } else {
    follow_process(parent, child_task, scratch);
  }
  end_probe(parent);
  return 0;
}

// An io_uring worker is a thread like any other, but sched_process_fork does not fire for it.
SEC("tp_btf/task_newtask")
int BPF_PROG(on_new_task, struct task_struct* task) {
  if (!(task->flags & PF_IO_WORKER)) return 0;
  struct task_struct* creator_task = bpf_get_current_task_btf();
  const struct kt_task* creator = traced(creator_task);
  if (!creator || task->tgid != creator_task->tgid) return 0;
  struct scratch* scratch = scratch_of(SCRATCH_WORKER);
  if (scratch) follow_thread(creator, task, &scratch->event);
  return 0;
}

static long send_one_chunk(__u64 round, struct scratch** context) {
  struct scratch* scratch = *context;
  __u64 bytes = scratch->length;
  barrier_var(bytes);
  if (bytes == 0) return 1;
  if (bytes > KT_CHUNK_BYTES) bytes = KT_CHUNK_BYTES;
  if (bpf_probe_read_user(scratch->event.text, (__u32)bytes, (const void*)scratch->from) != 0) return 1;
  if (!send_event(&scratch->event, bytes)) return 1;
  scratch->from += bytes;
  scratch->length -= bytes;
  return 0;
}

// Returns the number of bytes sent, which are always a prefix of the range.
static __noinline __u32 send_strings(struct scratch* scratch, __u64 from, __u64 to, __u64 limit) {
  scratch->from = from;
  scratch->length = to - from < limit ? to - from : limit;
  bpf_loop(KT_ARGUMENT_BYTES / KT_CHUNK_BYTES, send_one_chunk, &scratch, 0);
  return (__u32)(scratch->from - from);
}

// make gives a $(shell) command, and nothing else, a pipe of its own for output.
static __always_inline bool stdout_is_captured(const struct task_struct* task) {
  const struct file* out = file_of(task, 1);
  return is_pipe(out) && out != file_of(task->real_parent, 1);
}

static __always_inline void read_standard_streams(struct kt_exec* exec, const struct task_struct* task) {
  const struct file* in = file_of(task, 0);
  exec->stdin_pipe = is_pipe(in) ? inode_with_device(BPF_CORE_READ(in, f_inode)) : 0;
  const struct file* out = file_of(task, 1);
  const struct inode* inode = BPF_CORE_READ(out, f_inode);
  const __u32 type = BPF_CORE_READ(inode, i_mode) & S_IFMT;
  exec->stdout_inode = type == S_IFREG || type == S_IFIFO ? inode_with_device(inode) : 0;
}

static __always_inline __u16 interpreter_flags(const struct linux_binprm* binary) {
  if (BPF_CORE_READ(binary, interp) == BPF_CORE_READ(binary, filename)) return 0;
  __u16 flags = KT_EXEC_INTERPRETED;
  if (binary->interp_flags & BINPRM_FLAGS_PRESERVE_ARGV0) flags |= KT_EXEC_PRESERVES_ARGV0;
  if (BPF_CORE_READ_BITFIELD_PROBED(binary, have_execfd)) flags |= KT_EXEC_OPENS_BINARY;
  return flags;
}

static __always_inline void send_exec(struct scratch* scratch, const struct kt_task* state,
                                      const struct task_struct* task, const struct linux_binprm* binary) {
  struct kt_event* event = &scratch->event;
  const struct mm_struct* mm = task->mm;
  begin_event(event, KT_RECORD_STRINGS, state);
  const __u32 argument_bytes = send_strings(scratch, mm->arg_start, mm->arg_end, KT_ARGUMENT_BYTES);
  const __u32 environment_bytes =
      send_environment ? send_strings(scratch, mm->env_start, mm->env_end, KT_ENVIRONMENT_BYTES) : 0;

  const struct file* file = mm->exe_file;
  event->header.type = KT_RECORD_EXEC;
  event->exec.argument_bytes = argument_bytes;
  event->exec.environment_bytes = environment_bytes;
  read_standard_streams(&event->exec, task);
  if (argument_bytes != mm->arg_end - mm->arg_start) event->header.flags |= KT_TEXT_CUT;
  event->header.flags |= interpreter_flags(binary);
  if (root_fingerprint(task) != own_root) event->header.flags |= KT_EXEC_OTHER_ROOT;
  if (state->flags & KT_TASK_MAKE) event->header.flags |= KT_EXEC_MAKE;
  if (stdout_is_captured(task)) event->header.flags |= KT_EXEC_STDOUT_CAPTURED;

  long path_bytes = bpf_probe_read_kernel_str(event->text, KT_PATH_BYTES, binary->filename);
  barrier_var(path_bytes);
  if (path_bytes < 0 || path_bytes > KT_PATH_BYTES) path_bytes = 0;
  const long name_bytes =
      bpf_probe_read_kernel_str(event->text + path_bytes, KT_NAME_BYTES, file->f_path.dentry->d_name.name);
  send_event(event, (__u64)path_bytes + (name_bytes > 0 ? (__u64)name_bytes : 0));
}

static __always_inline void discard_usage(struct kt_task* state, const struct task_struct* task) {
  read_totals(&state->usage, task, cpu_clock(state));
  restart_usage(&state->usage);
}

// Ends the record of the task's previous program, and reports nothing about the new one.
static __always_inline void stop_tracing(struct kt_task* state, struct task_struct* task,
                                         struct cpu_state* cpu) {
  begin_probe(state, bpf_ktime_get_ns());
  send_all_lookups(state);
  read_probe_totals(&state->usage, state);
  if (state->flags & KT_TASK_BEFORE_FIRST_EXEC) discard_usage(state, task);
  send_usage(&state->usage, task, KT_USAGE_GONE | KT_USAGE_FINAL, cpu_clock(state));
  cpu->traced = false;
  bpf_task_storage_delete(&tasks, task);
  __sync_fetch_and_add(&others_programs, 1);
}

// State belongs to the task, so it stays right when a thread execs and takes over its leader's pid.
SEC("tp_btf/sched_process_exec")
int BPF_PROG(on_exec, struct task_struct* task, int old_pid, struct linux_binprm* binary) {
  struct kt_task* state = traced(task);
  if (!state) return 0;
  struct scratch* scratch = scratch_of(SCRATCH_EXEC);
  struct cpu_state* cpu = this_cpu_state(task);
  if (!scratch || !cpu) return 0;
  flush_pending(state, cpu);
  if (belongs_to_other_user(task)) {
    stop_tracing(state, task, cpu);
    return 0;
  }
  struct kt_usage* usage = &state->usage;
  if (settings.timed && state->flags & KT_TASK_BEFORE_FIRST_EXEC) start_timer(state, bpf_ktime_get_ns());
  begin_probe(state, bpf_ktime_get_ns());
  send_all_lookups(state);
  note_process_peak(state, task);
  read_probe_totals(usage, state);
  if (state->flags & KT_TASK_BEFORE_FIRST_EXEC) {
    pid_level = task->thread_pid->level;
    own_root = root_fingerprint(task);
    discard_usage(state, task);
  } else if (state->flags & KT_TASK_FORKED) {
    usage->peak_pages = 0;  // That peak was the parent's memory. The counts pass to the new program.
    if (settings.timed) usage->before_exec_us = (__u32)(cpu_clock(state) / 1000);
  } else {
    send_usage(usage, task, 0, cpu_clock(state));
  }
  if (!(state->flags & KT_TASK_FORKED)) state->earlier_run_ns = usage->from.run_ns;
  usage->header.flags = in_compat_call(task) ? KT_USAGE_COMPAT : 0;
  state->flags = (state->flags & KT_TASK_UNNAMED) | builder_flags(task);
  state->target = state->target_word = state->next_fork_flags = 0;
  state->inherited_pages = 0;
  restart_memory(state, state->probe_began_ns + state->away_ns);
  send_cwd(scratch, state, task);
  if (send_cgroup) send_cgroup_path(scratch, state, task);
  send_exec(scratch, state, task, binary);
  if (settings.timed) report_file(state, scratch, (__u64)BPF_CORE_READ(task, mm, exe_file), KT_FILE_EXECUTED);
  end_probe(state);
  if (settings.timed) {
    state->code_start = task->mm->start_code;
    state->code_bytes = task->mm->end_code - state->code_start;
    state->exec_cpu_ns = cpu_clock(state);
  }
  set_current_task(cpu, state);
  return 0;
}

// Before 6.16, a task's memory is torn down before sched_process_exit.
SEC("tp_btf/signal_deliver")
int BPF_PROG(on_signal, int number, void* details, struct k_sigaction* action) {
  if (number != SIGKILL && BPF_CORE_READ(action, sa.sa_handler)) return 0;
  struct task_struct* task = bpf_get_current_task_btf();
  struct kt_task* state = traced(task);
  struct cpu_state* cpu = this_cpu_state(task);
  if (!state || !cpu) return 0;
  flush_pending(state, cpu);
  start_timer(state, bpf_ktime_get_ns());
  state->flags |= KT_TASK_KILLED;
  return 0;
}

SEC("tp_btf/sched_process_exit")
int BPF_PROG(on_exit, struct task_struct* task) {
  struct kt_task* state = traced(task);
  if (!state) return 0;
  struct cpu_state* cpu = this_cpu_state(task);
  if (state->flags & KT_TASK_BEFORE_FIRST_EXEC || !cpu) return 0;
  flush_pending(state, cpu);
  struct kt_usage* usage = &state->usage;
  // Teardown is timed from the call or the signal that caused it, or else from here.
  const bool killed = state->flags & KT_TASK_KILLED && state->entered_ns;
  if (settings.timed && !killed && call_info(usage->open_call)->role != KT_ROLE_EXIT)
    start_timer(state, bpf_ktime_get_ns());
  begin_probe(state, bpf_ktime_get_ns());
  send_all_lookups(state);
  const __u64 peak = peak_pages_now(task);
  if (peak) usage->peak_pages = peak;
  note_process_peak(state, task);
  const int group_status = task->signal->group_exit_code;
  const int own_status = task->exit_code;
  usage->wait_status = task->signal->flags & SIGNAL_GROUP_EXIT ? group_status : own_status;
  // The kernel also marks a process that was exiting anyway when memory ran out.
  const bool oom = BPF_CORE_READ(task, signal, oom_mm) && usage->wait_status == SIGKILL;
  if (settings.memory && !oom) report_memory(state, AT_END);
  read_probe_totals(usage, state);
  send_usage(usage, task, KT_USAGE_EXIT | KT_USAGE_FINAL | (oom ? KT_USAGE_OOM : 0), 0);
  usage->open_call = 0;
  end_probe(state);
  return 0;
}

// The kernel adds a running task's time to its total only at a tick or a switch. A short process may have met
// neither when it exits, so its CPU time is complete only at its last switch. Without a stable TSC the
// scheduler's clock stands still while a tick is late, and can miss a short program altogether.
static __always_inline void send_last_usage(struct kt_task* state, const struct task_struct* task,
                                            __u64 now) {
  if (state->flags & KT_TASK_BEFORE_FIRST_EXEC) return;
  const struct span span = stop_timer(state, now);
  state->usage.exit_ns = span.cpu_ns;
  state->usage.exit_wait_ns = span.wait_ns;
  read_probe_totals(&state->usage, state);
  const bool missed = task->se.sum_exec_runtime <= state->earlier_run_ns;
  send_usage(&state->usage, task, KT_USAGE_GONE, missed ? cpu_clock(state) : 0);
}

SEC("tp_btf/sched_switch")
int BPF_PROG(on_switch, bool preempt, struct task_struct* previous_task, struct task_struct* next_task) {
  struct cpu_state* cpu = this_cpu_state(previous_task);
  if (!cpu) return 0;
  const bool dead = previous_task->__state & TASK_DEAD;
  struct kt_task* previous = cpu->traced || dead ? traced(previous_task) : NULL;
  struct kt_task* next = traced(next_task);
  if (cpu->traced && !previous) drop_pending(cpu);  // The task's state was deleted while it ran.
  cpu->traced = false;
  cpu->task = (__u64)next_task;
  if (!previous) {
    barrier();  // Or clang 22 tests both pointers with one OR, which the verifier refuses.
    if (!next) return 0;
  }
  const __u64 now = bpf_ktime_get_ns();
  if (previous) {
    flush_pending(previous, cpu);
    end_stay(previous, cpu, previous_task, now);
    if (dead) send_last_usage(previous, previous_task, now);
    report_memory_at_switch(previous, previous_task, preempt);
    if (settings.timed) {
      send_lookups_at_switch(previous, previous_task, preempt, now);
      note_switch_out(previous, now, off_cpu_reason_of(previous_task, preempt));
    }
  }
  if (next) switch_in(cpu, next, next_task, now);
  cpu->switched_in_ns = next ? now : 0;
  cpu->charged_before_ns = next_task->se.sum_exec_runtime;
  return 0;
}
