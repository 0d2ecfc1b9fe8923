// SPDX-License-Identifier: GPL-2.0-or-later
// An iterator over the processes of the reader's pid namespace. It is loaded only by `ktrace bench iter`.
#include "compat.h"

#include "list_processes.h"

SEC("iter/task")
int list_processes(struct bpf_iter__task* context) {
  struct task_struct* task = context->task;
  if (!task || task->pid != task->tgid) return 0;
  struct kt_process_entry entry = {
      .user_ns = task->utime,
      .system_ns = task->stime,
      .minor_faults = task->min_flt,
      .major_faults = task->maj_flt,
      .pid = pid_at_level(task, bpf_get_current_task_btf()->thread_pid->level),
  };
  __builtin_memcpy(entry.name, task->comm, sizeof entry.name);
  bpf_seq_write(context->meta->seq, &entry, sizeof entry);
  return 0;
}

char LICENSE[] SEC("license") = "GPL";
