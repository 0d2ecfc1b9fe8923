// Adopts the tasks of a scope that no traced task started: immediately if they fork or exec, and otherwise
// when the loader next runs the `search` iterator.
#pragma once

#include "cgroups.h"
#include "cpu_state.h"
#include "make.h"
#include "paths.h"
#include "usage.h"

bool initial_search_done = false;  // The loader has found every task that was running at its start.
__u64 tasks_found = 0;
__u64 own_namespace = 0;
int own_tgid = 0;

static __always_inline bool belongs_to_other_user(struct task_struct* task) {
  if (!settings.only_own_user) return false;
  const struct cred* credentials = BPF_CORE_READ(task, real_cred);
  return BPF_CORE_READ(credentials, uid.val) != settings.own_uid ||
         BPF_CORE_READ(credentials, euid.val) != settings.own_uid ||
         BPF_CORE_READ(credentials, egid.val) != BPF_CORE_READ(credentials, gid.val);
}

// Whether a task is in the scope by itself. For a process tree, that is true only of the root.
static __noinline bool in_scope(struct task_struct* task) {
  if (BPF_CORE_READ(task, flags) & (PF_KTHREAD | PF_EXITING) || belongs_to_other_user(task)) return false;
  if (BPF_CORE_READ(task, tgid) == own_tgid || namespace_at_level(task, pid_level) != own_namespace)
    return false;
  switch (settings.scope) {
    case KT_SCOPE_CGROUP:
      return is_under_cgroup(task, settings.scope_id);
    case KT_SCOPE_TREE:  // After the first search, the pid may have been reused.
      return !initial_search_done && pid_at_level(task, pid_level) == settings.scope_id;
    case KT_SCOPE_USER:
      return BPF_CORE_READ(task, real_cred, uid.val) == settings.scope_id;
    default:
      return true;
  }
}

// Starts tracing a task, counting from now. A leader is reported with a record of `type`; any other thread
// needs its leader to be traced. The task may be running, or another CPU may be adopting it too, so its state
// is filled in before it is stored.
static __noinline void adopt_task(struct scratch* scratch, struct task_struct* task,
                                  enum kt_record_type type) {
  const bool is_leader = task->pid == task->tgid;
  const struct kt_task* related =
      is_leader ? traced(task->real_parent->group_leader) : traced(task->group_leader);
  // Read once, here: clang 22 would drop a later test for null, by reasoning that the verifier cannot follow.
  __u64 related_process = related ? related->usage.header.process : 0;
  barrier_var(related_process);
  if (!is_leader && related_process == 0) return;
  struct kt_task* fresh = &scratch->task;
  bpf_probe_read_kernel(fresh, sizeof *fresh, NULL);  // A read that fails leaves zeros.
  const __u64 id = fresh->usage.thread = new_id();
  fresh->usage.header.process = is_leader ? id : related_process;
  fresh->usage.header.pid = pid_at_level(task, pid_level);
  fresh->flags = type == KT_RECORD_FORK ? KT_TASK_FORKED : builder_flags(task);
  fresh->earlier_peak_pages = task->signal->maxrss;
  read_totals(&fresh->usage, task, 0);
  restart_usage(&fresh->usage);
  const struct kt_task* state = bpf_task_storage_get(&tasks, task, fresh, BPF_LOCAL_STORAGE_GET_F_CREATE);
  if (!state) {
    if (!traced(task)) count_loss(KT_LOSS_NO_STORAGE);
    return;
  }
  if (state->usage.thread != id) return;
  __sync_fetch_and_add(&tasks_found, 1);
  begin_event(&scratch->event, is_leader ? type : KT_RECORD_THREAD, state);
  scratch->event.fork.parent = related_process;
  send(&scratch->event.header, __builtin_offsetof(struct kt_event, text), true);
}

static __always_inline void adopt_running_task(struct task_struct* task, enum scratch_owner owner,
                                               enum kt_record_type type) {
  if (!initial_search_done || traced(task) || !in_scope(task)) return;
  struct scratch* scratch = scratch_of(owner);
  struct cpu_state* cpu = this_cpu_state(task);
  if (!scratch || !cpu) return;
  if (task->pid != task->tgid && in_scope(task->group_leader)) adopt_task(scratch, task->group_leader, type);
  adopt_task(scratch, task, type);
  struct kt_task* state = traced(task);
  if (state) switch_in(cpu, state, task, bpf_ktime_get_ns());
}

// These two are attached before on_fork and on_exec, and so run before them.
SEC("tp_btf/sched_process_fork")
int BPF_PROG(adopt_at_fork, struct task_struct* parent) {
  adopt_running_task(parent, SCRATCH_ADOPT_AT_FORK, KT_RECORD_FOUND);
  return 0;
}

// The task is reported as a fork, since all of its new program will be seen.
SEC("tp_btf/sched_process_exec")
int BPF_PROG(adopt_at_exec, struct task_struct* task) {
  adopt_running_task(task, SCRATCH_ADOPT_AT_EXEC, KT_RECORD_FORK);
  return 0;
}

// Parents are adopted before their children. Pids wrap around, so the loader repeats this until it finds no
// more.
SEC("iter/task")
int search(struct bpf_iter__task* ctx) {
  struct task_struct* task = ctx->task;
  struct scratch* scratch = scratch_of(SCRATCH_SEARCH);
  if (!task || !scratch) return 0;
  if (own_tgid == 0) {
    struct task_struct* loader = bpf_get_current_task_btf();
    pid_level = loader->thread_pid->level;
    own_root = root_fingerprint(loader);
    own_namespace = namespace_at_level(loader, pid_level);
    own_tgid = loader->tgid;
  }
  if (task->flags & PF_EXITING || task->tgid == own_tgid || traced(task) || belongs_to_other_user(task))
    return 0;
  if (task->pid == task->tgid) {
    struct task_struct* parent = task->real_parent->group_leader;
    const bool under_traced = traced(parent) != NULL;
    const bool inherits = under_traced && settings.scope != KT_SCOPE_CGROUP;
    if (!inherits && (!in_scope(task) || (!under_traced && in_scope(parent)))) return 0;
  }
  adopt_task(scratch, task, KT_RECORD_FOUND);
  return 0;
}
