// Tests and reports a task's cgroup in the version 2 hierarchy.
#pragma once

#include "state.h"

enum { MAX_CGROUP_DEPTH = 32 };

static __always_inline const struct cgroup* parent_cgroup(const struct cgroup* group) {
  return BPF_CORE_READ(group, self.parent, cgroup);
}

static __always_inline bool is_under_cgroup(struct task_struct* task, __u64 id) {
  const struct cgroup* group = BPF_CORE_READ(task, cgroups, dfl_cgrp);
  for (int depth = 0; depth < MAX_CGROUP_DEPTH && group; depth++) {
    if (BPF_CORE_READ(group, kn, id) == id) return true;
    group = parent_cgroup(group);
  }
  return false;
}

static long append_one_cgroup(__u64 round, struct scratch** context) {
  struct scratch* walk = *context;
  const struct cgroup* group = walk->cgroup;
  walk->cgroup = parent_cgroup(group);
  const __u64 length = walk->length;
  if (!walk->cgroup || length >= KT_PATH_BYTES) return 1;
  const long copied =
      bpf_probe_read_kernel_str(walk->event.text + length, KT_NAME_BYTES, BPF_CORE_READ(group, kn, name));
  if (copied <= 0) return 1;
  walk->length = length + (__u64)copied;
  return 0;
}

static __noinline void send_cgroup_path(struct scratch* scratch, const struct kt_task* state,
                                        struct task_struct* task) {
  begin_event(&scratch->event, KT_RECORD_CGROUP, state);
  scratch->length = 0;
  scratch->cgroup = BPF_CORE_READ(task, cgroups, dfl_cgrp);
  bpf_loop(KT_PATH_BYTES, append_one_cgroup, &scratch, 0);
  send_event(&scratch->event, scratch->length);
}
