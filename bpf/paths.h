// Builds a directory's path as the task itself sees it: across mounts, and up to the task's own root.
#pragma once

#include "lookup_sums.h"

static long append_one_component(__u64 round, struct scratch** context) {
  struct scratch* walk = *context;
  const struct dentry* dentry = walk->dentry;
  const struct mount* mount = walk->mount;
  if (dentry == walk->root_dentry && mount == walk->root_mount) goto top;
  if (dentry == BPF_CORE_READ(mount, mnt.mnt_root)) {
    walk->dentry = BPF_CORE_READ(mount, mnt_mountpoint);
    walk->mount = BPF_CORE_READ(mount, mnt_parent);
    if (walk->mount == mount) goto top;
    return 0;
  }
  walk->dentry = BPF_CORE_READ(dentry, d_parent);
  if (walk->dentry == dentry) goto top;
  const __u64 length = walk->length;
  if (length >= KT_PATH_BYTES) return 1;
  const long copied =
      bpf_probe_read_kernel_str(walk->event.text + length, KT_NAME_BYTES, BPF_CORE_READ(dentry, d_name.name));
  if (copied <= 0) return 1;
  walk->length = length + (__u64)copied;
  return 0;
top:
  walk->event.header.flags &= (__u16)~KT_TEXT_CUT;
  return 1;
}

// A hash of a path's mount and dentry pointers. They are copied and not dereferenced, because the verifier
// allows no arithmetic on a value that it knows to be a pointer.
static __always_inline __u64 path_fingerprint(const struct path* path) {
  __u64 pointers[2] = {};
  bpf_probe_read_kernel(pointers, sizeof pointers, path);
  return pointers[0] * 31 + pointers[1];
}

static __always_inline __u64 root_fingerprint(const struct task_struct* task) {
  return path_fingerprint(&task->fs->root);
}

// The name's hash is mixed in because a removed directory's dentry is soon reused.
static __always_inline __u64 cwd_fingerprint(const struct task_struct* task) {
  return (root_fingerprint(task) * 31 + path_fingerprint(&task->fs->pwd)) * 31 +
         task->fs->pwd.dentry->d_name.hash;
}

// Adds the components, leaf first, to the event's text from `scratch->length` on.
static __always_inline void append_directory(struct scratch* scratch, struct task_struct* task,
                                             const struct path* directory) {
  const struct fs_struct* fs = BPF_CORE_READ(task, fs);
  scratch->event.header.flags |= KT_TEXT_CUT;  // Until the walk reaches the top.
  scratch->dentry = BPF_CORE_READ(directory, dentry);
  scratch->mount = mount_of(BPF_CORE_READ(directory, mnt));
  scratch->root_dentry = BPF_CORE_READ(fs, root.dentry);
  scratch->root_mount = mount_of(BPF_CORE_READ(fs, root.mnt));
  if (scratch->dentry) bpf_loop(KT_PATH_BYTES, append_one_component, &scratch, 0);
}

static __noinline void send_cwd(struct scratch* scratch, struct kt_task* state, struct task_struct* task) {
  begin_event(&scratch->event, KT_RECORD_CWD, state);
  scratch->length = 0;
  scratch->event.cwd.fingerprint = cwd_fingerprint(task);
  append_directory(scratch, task, &BPF_CORE_READ(task, fs)->pwd);
  if (send_event(&scratch->event, scratch->length)) state->cwd_fingerprint = scratch->event.cwd.fingerprint;
}

// Call before the running task reports a relative path, or forks. Returns 1 if this has overwritten the
// scratch event.
VERIFIED_ONCE update_cwd(struct kt_task* state, struct scratch* scratch) {
  if (!state || !scratch) return 0;
  struct task_struct* task = bpf_get_current_task_btf();
  const __u64 cwd = cwd_fingerprint(task);
  if (state->lookups.cwd && state->lookups.cwd != cwd) send_all_lookups(state);
  state->lookups.cwd = cwd;
  if (state->cwd_fingerprint == cwd) return 0;
  send_cwd(scratch, state, task);
  return 1;
}
