// Sends the lines with which an autoconf script logs its steps. The shell writes each with a built-in
// command, for which it has made config.log its standard output.
#pragma once

#include "calls.h"
#include "timing.h"

enum { SHORTEST_LOG_LINE = 16, LONGEST_LOG_LINE = 512 };

static __always_inline bool starts_as_log_line(const char* text) {
  __u32 head[3] = {};
  bpf_probe_read_user(head, sizeof head, text);
  return head[0] == ('c' | 'o' << 8 | 'n' << 16 | 'f' << 24) &&
         head[1] == ('i' | 'g' << 8 | 'u' << 16 | 'r' << 24) && (__u16)head[2] == ('e' | ':' << 8);
}

static __noinline void send_log_line(struct kt_task* state, const char* text, __u64 bytes) {
  struct scratch* scratch = scratch_of(SCRATCH_CALL);
  barrier_var(bytes);
  if (!scratch || bytes > LONGEST_LOG_LINE) return;
  begin_event(&scratch->event, KT_RECORD_LOG_LINE, state);
  if (bpf_probe_read_user(scratch->event.text, (__u32)bytes, text) == 0) send_event(&scratch->event, bytes);
}

static __always_inline void offer_log_line(struct kt_task* state, struct task_struct* task, __u32 key,
                                           long written) {
  if (written < SHORTEST_LOG_LINE || written > LONGEST_LOG_LINE || (int)argument(task, key, 0) != 1) return;
  __u64 piece[2] = {argument(task, key, 1), (__u64)written};
  // musl writes its buffer as the first of two pieces.
  if (shape_of(key)->role == KT_ROLE_WRITEV &&
      (key & KT_KEY_COMPAT || bpf_probe_read_user(piece, sizeof piece, (const void*)piece[0]) != 0))
    return;
  if (!starts_as_log_line((const char*)piece[0])) return;
  begin_probe(state, bpf_ktime_get_ns());
  send_log_line(state, (const char*)piece[0], piece[1]);
  end_probe(state);
}
