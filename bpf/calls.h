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
  return &settings.call_table[key / KT_KEY_COMPAT % 2][number];
}

static __always_inline bool is_error(long result) {
  const bool restart = result <= -ERESTARTSYS && result >= -ERESTART_RESTARTBLOCK;
  return result < 0 && result >= -MAX_ERRNO && !restart;
}

struct call {
  __u64 arguments[4];
  __u32 key;
};

static __always_inline struct call read_call(const struct pt_regs* regs, __u32 key) {
  struct call call = {.key = key};
  read_arguments(regs, key & KT_KEY_COMPAT, call.arguments);
  return call;
}

static __always_inline __u64 argument(const struct call* call, __u64 index) {
  barrier_var(index);
  return call->arguments[index % 4];
}

static __always_inline const char* path_argument(const struct call* call) {
  return (const char*)argument(call, call_info(call->key)->path_argument);
}

// The descriptor of the directory that a relative path starts from.
static __always_inline int dir_argument(const struct call* call) {
  const __u8 index = call_info(call->key)->dir_argument;
  return index == KT_NO_ARGUMENT ? AT_FDCWD : (int)argument(call, index);
}

static __always_inline bool is_by_descriptor(const struct call* call) {
  const __u8 flags_index = call_info(call->key)->flags_argument;
  if (flags_index == KT_NO_ARGUMENT || !(argument(call, flags_index) & AT_EMPTY_PATH)) return false;
  const char* path = path_argument(call);
  char first = 1;
  return !path || (bpf_probe_read_user(&first, 1, path) == 0 && first == 0);
}

// For a call of the open family. The only one without flags is creat.
static __always_inline bool opens_to_write(const struct call* call) {
  const volatile struct kt_call_info* info = call_info(call->key);
  if (info->flags_argument == KT_NO_ARGUMENT) return true;
  __u64 flags = argument(call, info->flags_argument);
  if (info->flags_by_pointer) bpf_probe_read_user(&flags, sizeof flags, (const void*)flags);
  return flags & (O_CREAT | O_TRUNC);
}
