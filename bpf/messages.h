// Sends the writes in which a build tool reports its progress: make's error messages, and the lines with
// which an autoconf script logs its steps. `Logged`, in user/model/events.h, has the same rules and limits.
#pragma once

#include "calls.h"
#include "timing.h"

enum { MIN_LOG_LINE = 16, MAX_LOG_LINE = 512 };
enum { MAKE_ERROR_MARK_BYTES = 6, MAKE_ERROR_MARK_WINDOW = 512, MAX_MAKE_ERROR = 4096 };

struct write_buffer {
  __u64 address, bytes;
};

// A read that fails leaves zeros.
static __always_inline struct write_buffer read_iovec(__u32 key, __u64 array, __u64 index) {
  if (key & KT_KEY_COMPAT) {
    __u32 narrow[2];
    bpf_probe_read_user(narrow, sizeof narrow, (const void*)(array + index * sizeof narrow));
    return (struct write_buffer){narrow[0], narrow[1]};
  }
  struct write_buffer buffer;
  bpf_probe_read_user(&buffer, sizeof buffer, (const void*)(array + index * sizeof buffer));
  return buffer;
}

// musl gives writev two buffers: what its stream held, which may be nothing, and the new text.
static __always_inline struct write_buffer first_filled_buffer(const struct call* call) {
  const __u32 key = call->key;
  const __u64 data = call->arguments[1], count = call->arguments[2];
  if (call_info(key)->role == KT_ROLE_WRITE || count == 0) return (struct write_buffer){data, count};
  const struct write_buffer first = read_iovec(key, data, 0);
  return first.bytes == 0 && count > 1 ? read_iovec(key, data, 1) : first;
}

static __always_inline bool starts_as_log_line(__u64 address) {
  __u32 head[3] = {};
  bpf_probe_read_user(head, sizeof head, (const void*)address);
  return head[0] == ('c' | 'o' << 8 | 'n' << 16 | 'f' << 24) &&
         head[1] == ('i' | 'g' << 8 | 'u' << 16 | 'r' << 24) && (__u16)head[2] == ('e' | ':' << 8);
}

// Looks for ": *** " in the first line. That mark follows make's name, or a position in a makefile.
static __always_inline bool is_make_error(const char* text, __u64 bytes) {
  const __u64 mark = (__u64)':' << 40 | (__u64)' ' << 32 | '*' << 24 | '*' << 16 | '*' << 8 | ' ';
  __u64 recent = 0;
  for (__u64 at = 0; at < MAKE_ERROR_MARK_WINDOW && at < bytes && text[at] != '\n'; at++) {
    recent = (recent << 8 | (__u8)text[at]) & ((1ULL << 8 * MAKE_ERROR_MARK_BYTES) - 1);
    if (recent == mark) return true;
  }
  return false;
}

VERIFIED_ONCE send_message(struct kt_task* state, __u64 address, __u64 bytes) {
  struct scratch* scratch = scratch_of(SCRATCH_CALL);
  if (!state || !scratch) return 0;
  struct kt_event* event = &scratch->event;
  if (bytes > MAX_MAKE_ERROR) bytes = MAX_MAKE_ERROR;
  if (bpf_probe_read_user(event->text, (__u32)bytes, (const void*)address) != 0) return 0;
  scratch->length = bytes;  // Read back below, so that the verifier checks what follows the search only once.
  if (state->flags & KT_TASK_MAKE && !is_make_error(event->text, bytes)) return 0;
  begin_event(event, KT_RECORD_LOG_LINE, state);
  return send_event(event, scratch->length);
}

// make writes each message whole, to standard error or, under -O, to a temporary file. An autoconf script
// writes each line with a built-in command, for which the shell has made config.log its standard output.
static __always_inline void maybe_send_message(struct kt_task* state, const struct call* call, long written) {
  const bool make = state->flags & KT_TASK_MAKE;
  if (!make && (written < MIN_LOG_LINE || written > MAX_LOG_LINE)) return;
  const bool to_stdout = (int)call->arguments[0] == 1;
  if (make ? to_stdout : !to_stdout) return;
  const struct write_buffer buffer = first_filled_buffer(call);
  if (make ? buffer.bytes < MAKE_ERROR_MARK_BYTES : !starts_as_log_line(buffer.address)) return;
  begin_probe(state, bpf_ktime_get_ns());
  send_message(state, buffer.address, buffer.bytes);
  end_probe(state);
}
