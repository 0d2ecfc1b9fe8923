// Reports the path lookups that blame needs: every miss, every open, every lookup that slept, and a sample of
// the other hits. Most are summed by searches.h, and the rest are sent one by one.
#pragma once

#include "calls.h"
#include "files.h"
#include "paths.h"
#include "searches.h"
#include "timing.h"

static __always_inline enum kt_outcome outcome_of(__u8 role, long result) {
  if (result == -ENOENT || result == -ENOTDIR) return KT_MISS;
  return result >= 0 || (role == KT_ROLE_READLINK && result == -EINVAL) ? KT_HIT : KT_OTHER_ERROR;
}

// How many lookups this one represents: 1 if all like it are reported, more for a sample, and 0 if it is
// skipped.
static __always_inline __u8 stands_for(struct kt_task* state, __u8 role, long result) {
  const enum kt_outcome outcome = outcome_of(role, result);
  if (outcome == KT_OTHER_ERROR) return 0;
  if (outcome == KT_MISS || role == KT_ROLE_OPEN || settings.all_paths) return 1;
  if (role == KT_ROLE_READLINK || ++state->hits_unsent < KT_HITS_PER_SAMPLE) return 0;
  state->hits_unsent = 0;
  return KT_HITS_PER_SAMPLE;
}

// The path is in the scratch event, and `dir` is the descriptor that it starts from.
VERIFIED_ONCE send_lookup(struct kt_task* state, struct scratch* scratch, const struct kt_lookup* lookup,
                          int dir) {
  if (!state || !scratch || !lookup) return 0;
  if (!has_room_for_lookups()) {
    count_loss(KT_LOSS_LOOKUP);
    return 0;
  }
  struct kt_event* event = &scratch->event;
  begin_event_at(event, KT_RECORD_LOOKUP, state, state->probe_began_ns + state->away_ns);
  event->lookup = *lookup;
  scratch->length++;  // For the NUL.
  if (dir != AT_FDCWD) {
    struct task_struct* task = bpf_get_current_task_btf();
    event->lookup.from_descriptor = 1;
    append_directory(scratch, task, path_of(file_of(task, (__u32)dir)));
  }
  return send_event(event, scratch->length);
}

VERIFIED_ONCE report_lookup(struct kt_task* state, const struct call* call, struct kt_lookup* lookup) {
  struct scratch* scratch = scratch_of(SCRATCH_CALL);
  if (!state || !call || !lookup || !scratch) return 0;
  char* text = scratch->event.text;
  const char* path = path_argument(call);
  long copied = bpf_probe_read_user_str(text, KT_PATH_BYTES, path);
  const int dir = text[0] == '/' ? AT_FDCWD : dir_argument(call);
  if (text[0] != '/' && dir == AT_FDCWD && update_cwd(state, scratch))
    copied = bpf_probe_read_user_str(text, KT_PATH_BYTES, path);
  if (copied <= 1) return 0;
  scratch->length = (__u64)copied - 1;
  if (!settings.all_paths && dir == AT_FDCWD && lookup->stands_for && sum_lookup(state, scratch, lookup)) {
    if (!lookup->slept_ns) return 0;
    lookup->stands_for = 0;
  }
  return send_lookup(state, scratch, lookup, dir);
}

// `now` is when the call's timer stopped.
static __always_inline void maybe_report_lookup(struct kt_task* state, const struct call* call, __u8 role,
                                                long result, __u64 cpu_ns, __u64 now) {
  struct kt_lookup lookup = {.cpu_ns = cpu_ns,
                             .slept_ns = state->slept_ns,
                             .role = role,
                             .outcome = (__u8)outcome_of(role, result),
                             .stands_for = stands_for(state, role, result)};
  if (!lookup.stands_for && !lookup.slept_ns) return;
  begin_probe(state, now);
  // Opening a FIFO waits for its other end, not for a filesystem.
  if (lookup.slept_ns && role == KT_ROLE_OPEN && result >= 0 &&
      is_pipe(file_of(bpf_get_current_task_btf(), (__u32)result)))
    lookup.slept_ns = 0;
  send_lookups_if_old(state, now);
  report_lookup(state, call, &lookup);
  if (role == KT_ROLE_OPEN && result >= 0) report_opened_file(state, (__u32)result);
  end_probe(state);
}
