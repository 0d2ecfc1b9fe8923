// Reports the files that a program reads, executes, writes, renames and removes.
//
// A file that is open is named by the path that the kernel resolved, so every spelling gives the same name.
// That path is sent once for each version of the file, with an id. After that, a read only adds to a sum.
#pragma once

#include "calls.h"
#include "paths.h"
#include "sent_ids.h"

// Makes sure that the loader knows the `struct file` at this address, and leaves its id in the scratch event.
// Returns 0 if it is left out.
VERIFIED_ONCE announce_file(struct kt_task* state, struct scratch* scratch, __u64 address, __u32 use) {
  if (!state || !scratch) return 0;
  struct task_struct* task = bpf_get_current_task_btf();
  const struct file* file = (const struct file*)address;
  const struct inode* inode = BPF_CORE_READ(file, f_inode);
  if (use != KT_FILE_MAPPED && (BPF_CORE_READ(inode, i_mode) & S_IFMT) != S_IFREG) return 0;
  struct kt_file* version = &scratch->event.file;
  version->use = (__u8)use;
  version->modified_ns = modified_ns(inode);
  // A dentry keeps its address when it is renamed, but not its name's hash.
  const __u64 place = path_fingerprint(path_of(file)) * 31 + BPF_CORE_READ(file, f_path.dentry, d_name.hash);
  version->id = mix(mix(place + use, root_fingerprint(task) + (__u64)inode), (__u64)version->modified_ns) | 1;
  __u64* bucket = bucket_of(version->id);
  const __u64 mark = mark_of(version->id);
  if (!bucket) return 0;
  if (was_sent(bucket, mark)) return 1;
  if ((use != KT_FILE_MAPPED && BPF_CORE_READ(inode, i_nlink) == 0) || !has_room_for_files()) return 0;
  version->inode = inode_with_device(inode);
  version->size_bytes = BPF_CORE_READ(inode, i_size);
  begin_event(&scratch->event, KT_RECORD_FILE, state);
  scratch->length = 0;
  append_directory(scratch, task, path_of(file));
  if (!send_event(&scratch->event, scratch->length)) return 0;
  if (use != KT_FILE_WRITTEN) note_sent(bucket, mark);
  return 1;
}

static __always_inline void report_file(struct kt_task* state, struct scratch* scratch, __u64 address,
                                        enum kt_file_use use) {
  if (state->flags & KT_TASK_BEFORE_FIRST_EXEC) return;
  if (announce_file(state, scratch, address, use) && use != KT_FILE_WRITTEN)
    add_to_sum(state, scratch->event.file.id, 1);
}

VERIFIED_ONCE report_opened_file(struct kt_task* state, __u32 descriptor) {
  struct scratch* scratch = scratch_of(SCRATCH_CALL);
  if (!state || !scratch) return 0;
  const struct file* file = file_of(bpf_get_current_task_btf(), descriptor);
  const __u32 writes = BPF_CORE_READ(file, f_mode) & FMODE_WRITE;
  report_file(state, scratch, (__u64)file, writes ? KT_FILE_WRITTEN : KT_FILE_READ);
  return 0;
}

VERIFIED_ONCE send_name(struct kt_task* state, __u64 path, int dir, __u32 change) {
  struct scratch* scratch = scratch_of(SCRATCH_CALL);
  if (!state || !scratch || !has_room_for_files()) return 0;
  update_cwd(state, scratch);
  struct kt_event* event = &scratch->event;
  begin_event(event, KT_RECORD_NAME, state);
  const long copied = bpf_probe_read_user_str(event->text, KT_PATH_BYTES, (const void*)path);
  if (copied <= 1) return 0;
  scratch->length = (__u64)copied;
  event->name.change = (__u8)change;
  event->name.from_descriptor = dir != AT_FDCWD && event->text[0] != '/';
  if (event->name.from_descriptor) {
    struct task_struct* task = bpf_get_current_task_btf();
    append_directory(scratch, task, path_of(file_of(task, (__u32)dir)));
  }
  return send_event(event, scratch->length);
}

// For a call that has created, renamed or removed a name.
VERIFIED_ONCE report_name_change(struct kt_task* state, const struct call* call) {
  if (!state || !call) return 0;
  const volatile struct kt_call_info* info = call_info(call->key);
  if (info->form == KT_FORM_RENAME) {
    const bool at = info->dir_argument != KT_NO_ARGUMENT;
    send_name(state, argument(call, at), at ? (int)call->arguments[0] : AT_FDCWD, KT_NAME_MOVED_AWAY);
  }
  const __u32 change = info->role == KT_ROLE_REMOVE  ? KT_NAME_REMOVED
                       : info->form == KT_FORM_MKDIR ? KT_NAME_DIRECTORY
                                                     : KT_NAME_CREATED;
  return send_name(state, (__u64)path_argument(call), dir_argument(call), change);
}

// Reads the answer to a stat from the caller's memory. `struct stat` has these members at the same places on
// x86-64 and arm64.
static __always_inline void read_check(struct kt_check* check, const struct call* call) {
  enum { STAT_SIZE = 48, STAT_MODIFIED = 88, STATX_SIZE = 40, STATX_MODIFIED = 112 };
  const volatile struct kt_call_info* info = call_info(call->key);
  const bool statx = info->form == KT_FORM_STATX;
  __u64 address = argument(call, info->path_argument + 1U);
  // Otherwise clang merges the two loads, and the verifier refuses one load for two kinds of pointer.
  barrier_var(address);
  if (statx) address = fifth_argument(user_registers(bpf_get_current_task_btf()));
  const char* answer = (const char*)address;
  __s64 time[2] = {};
  bpf_probe_read_user(&check->size_bytes, sizeof(__s64), answer + (statx ? STATX_SIZE : STAT_SIZE));
  const long failed =
      bpf_probe_read_user(time, sizeof time, answer + (statx ? STATX_MODIFIED : STAT_MODIFIED));
  check->modified_ns = time[0] * 1000000000 + (__u32)time[1];
  if (failed || call->key & KT_KEY_COMPAT) check->outcome = KT_OTHER_ERROR;
}
