// Identifies a system call, and reads its arguments.
#pragma once

#include "state.h"

static __always_inline __u32 call_key(const struct task_struct* task, __u64 number) {
  const __u32 key = number < KT_KEY_NUMBER ? (__u32)number : KT_KEY_NUMBER;
  return key | KT_KEY_USED | (in_compat_call(task) ? KT_KEY_COMPAT : 0);
}

static __always_inline const volatile struct kt_call_info* call_info(__u32 key) {
  __u64 number = key & KT_KEY_NUMBER;
  barrier_var(number);
  // That number is unassigned, so it has no role.
  if (number >= KT_CALL_NUMBERS) number = KT_CALL_NUMBERS - 1;
  return key & KT_KEY_COMPAT ? &settings.call_table[1][number] : &settings.call_table[0][number];
}

static __always_inline bool is_error(long result) {
  const bool restart = result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
  return result < 0 && result >= -MAX_ERRNO && !restart;
}

static __always_inline __u64 argument(struct task_struct* task, __u32 key, __u32 index) {
  return call_argument((const struct pt_regs*)bpf_task_pt_regs(task), key & KT_KEY_COMPAT, index);
}

static __always_inline bool is_by_descriptor(struct task_struct* task, __u32 key) {
  const volatile struct kt_call_info* info = call_info(key);
  if (info->flags_argument == KT_NO_ARGUMENT) return false;
  if (!(argument(task, key, info->flags_argument) & AT_EMPTY_PATH)) return false;
  const char* path = (const char*)argument(task, key, info->path_argument);
  char first = 1;
  return !path || (bpf_probe_read_user(&first, 1, path) == 0 && first == 0);
}

// For a call of the open family. The only one without flags is creat.
static __always_inline bool opens_to_write(struct task_struct* task, __u32 key) {
  const volatile struct kt_call_info* info = call_info(key);
  if (info->flags_argument == KT_NO_ARGUMENT) return true;
  __u64 flags = argument(task, key, info->flags_argument);
  if (info->flags_by_pointer) bpf_probe_read_user(&flags, sizeof flags, (const void*)flags);
  return flags & (O_CREAT | O_TRUNC);
}
