// Reads a target's prerequisites from GNU make's memory, as its recipe starts.
//
// Each `struct file` has a list of `struct dep`, and each of those points to another file. A prerequisite
// whose own recipe did not run, such as a phony `all`, still passes on the order of those below it. So the
// walk goes down, but through each file only once. A source or a header is left out unless make found it
// changed.
#pragma once

#include "sent_ids.h"

// The places of members, in words.
enum {
  FILE_NAME = 0,
  FILE_DEPS = 3,
  FILE_RECIPE = 4,
  FILE_DOUBLE_COLON = 13,
  FILE_TIME = 14,
  FILE_WORDS = 15
};
enum { DEP_NEXT = 0, DEP_FILE = 2, DEP_FLAGS = 4, DEP_FLAGS_SINCE_4_4 = 5, DEP_WORDS = 6 };
enum { TIME_OF_NO_FILE = 1, TIME_OF_REMADE_PHONY = -1 };
enum { DEP_CHANGED = 1 << 8, DEP_ORDER_ONLY = 1 << 9 };
enum { MAX_LINKS = 1 << 20, ENTRY_HEAD_BYTES = 2, FULL_RECORD = KT_CHUNK_BYTES - KT_PATH_BYTES - 8 };

// A make that starts itself anew has another sequence, and perhaps the same addresses.
static __always_inline bool is_first_visit(const struct scratch* walk, __u64 file) {
  const __u64 id = mix(walk->from, file) | 1;
  __u64* bucket = bucket_of(id);
  if (!bucket || was_sent(bucket, mark_of(id))) return false;
  note_sent(bucket, mark_of(id));
  return true;
}

static __always_inline void append_prerequisite(struct scratch* walk, __u64 depth, bool marked, __u64 name) {
  const __u64 length = walk->length;
  if (length >= FULL_RECORD) return;
  char* entry = walk->event.text + length;
  entry[0] = (char)depth;
  entry[1] = marked ? 1 : 0;
  const long copied = bpf_probe_read_user_str(entry + ENTRY_HEAD_BYTES, KT_PATH_BYTES, (const void*)name);
  if (copied > 0) walk->length = length + ENTRY_HEAD_BYTES + (__u64)copied;
}

static long follow_one_link(__u64 round, struct scratch** context) {
  struct scratch* walk = *context;
  __u64 depth = walk->depth;
  barrier_var(depth);
  if (depth >= KT_PREREQUISITE_DEPTH) return 1;
  __u64 link[DEP_WORDS], file[FILE_WORDS];
  if (!walk->links[depth] || bpf_probe_read_user(link, sizeof link, (const void*)walk->links[depth]) != 0) {
    walk->depth = depth - 1;
    return 0;
  }
  walk->links[depth] = link[DEP_NEXT];
  const __u64 address = link[DEP_FILE];
  const __u64 flags = walk->since_make_4_4 ? link[DEP_FLAGS_SINCE_4_4] : link[DEP_FLAGS];
  if (bpf_probe_read_user(file, sizeof file, (const void*)address) != 0) return 0;
  // Under .SECONDARY, make does not mark FORCE as changed.
  const bool is_no_file =
      file[FILE_TIME] == TIME_OF_NO_FILE || (__s64)file[FILE_TIME] == TIME_OF_REMADE_PHONY;
  const bool changed =
      depth == 0 && walk->target_exists && !(flags & DEP_ORDER_ONLY) && (flags & DEP_CHANGED || is_no_file);
  if (!changed && !file[FILE_DEPS] && !file[FILE_RECIPE]) return 0;
  append_prerequisite(walk, depth + 1, changed, file[FILE_NAME]);
  if (walk->length >= FULL_RECORD) {
    send_event(&walk->event, walk->length);
    walk->length = 0;
  }
  // The second half of the rounds is kept for the links that are still to come higher up.
  const bool may_descend = depth + 1 < KT_PREREQUISITE_DEPTH && round < MAX_LINKS / 2;
  if (file[FILE_DEPS] && may_descend && is_first_visit(walk, address)) {
    walk->depth = depth + 1;
    walk->links[(depth + 1) % KT_PREREQUISITE_DEPTH] = file[FILE_DEPS];
  }
  return 0;
}

VERIFIED_ONCE send_prerequisites(struct kt_task* state, __u32 since_make_4_4) {
  struct scratch* walk = scratch_of(SCRATCH_MAKE);
  __u64 file[FILE_WORDS];
  if (!state || !walk || bpf_probe_read_user(file, sizeof file, (const void*)state->target) != 0) return 0;
  walk->from = state->usage.thread << 32 | state->usage.sequence;
  if (!has_room_for_files()) return 0;
  if (!is_first_visit(walk, state->target)) return 0;  // A later line of the recipe.
  begin_event(&walk->event, KT_RECORD_PREREQUISITES, state);
  walk->length = walk->depth = 0;
  walk->since_make_4_4 = since_make_4_4;
  // For a missing target, every header counts as changed, and none is a reason.
  walk->target_exists = file[FILE_TIME] != TIME_OF_NO_FILE;
  walk->links[0] = file[FILE_DEPS];
  append_prerequisite(walk, 0, file[FILE_DOUBLE_COLON] != 0, file[FILE_NAME]);
  bpf_loop(MAX_LINKS, follow_one_link, &walk, 0);
  return send_event(&walk->event, walk->length);
}
