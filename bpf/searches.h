// Sums a thread's lookups, so that what it sends does not grow with its misses.
//
// A search is a run of lookups for one name in one directory after another, as a compiler makes for a header
// or a shell for a program. Each step has an id: a hash of its directory and of the step before it. The id of
// the last step therefore stands for the whole search, and all the headers that are sought in the same way
// share it. A thread only counts how often it ended a search there. A file that is found has an id too.
//
// What an id stands for is sent once for the whole host; see sent_ids.h.
#pragma once

#include "lookup_sums.h"
#include "path_hashes.h"

static __always_inline __u64 step_id(__u64 previous, __u64 place, const struct kt_step* step) {
  return mix(previous + (__u64)(step->kind << 16 | step->role << 8 | step->outcome), place) | 1;
}

// Makes sure that the loader will know the step in the scratch event. Returns 0 if the ring has no room.
VERIFIED_ONCE announce_step(struct kt_task* state, struct scratch* scratch) {
  if (!state || !scratch) return 0;
  struct kt_event* event = &scratch->event;
  __u64* bucket = bucket_of(event->step.id);
  const __u64 mark = mark_of(event->step.id);
  if (!bucket) return 0;
  if (was_sent(bucket, mark)) return 1;
  if (!has_room_for_files()) return 0;
  begin_event_at(event, KT_RECORD_STEP, state, 0);
  if (!send_event(event,
                  event->step.kind == KT_STEP_IN_DIRECTORY ? scratch->directory_bytes : scratch->length))
    return 0;
  note_sent(bucket, mark);
  return 1;
}

// Between two opens of a search, gcc checks for a precompiled header, and the dynamic loader for the
// directory. Such a check is a step of that search.
static __always_inline bool is_check_between_opens(const struct kt_task* state,
                                                   const struct kt_lookup* lookup) {
  return state->lookups.unfinished.step && state->search.opens && !state->search.after_check &&
         lookup->role != KT_ROLE_OPEN;
}

static __always_inline bool continues_search(const struct kt_search* search, const struct scratch* path,
                                             const struct kt_lookup* lookup) {
  return search->name == path->name_hash && search->opens == (lookup->role == KT_ROLE_OPEN) &&
         search->first_directory != path->directory_hash && search->steps < KT_SEARCH_STEPS;
}

// The loader shares a search's time evenly among its misses. So that a slow directory still shows, a miss
// that takes far longer than usual has the excess summed by itself.
static __always_inline void add_miss_time(struct kt_task* state, __u64 step, __u64 cpu_ns) {
  const __u64 usual = state->search.usual_miss_ns ?: cpu_ns;
  const __u64 shared = cpu_ns > 3 * usual ? usual : cpu_ns;
  if (shared < cpu_ns) add_to_sum(state, ~step, (cpu_ns - shared) << KT_SUM_TIMES_BITS);
  state->lookups.unfinished.cpu_ns_and_times += shared << KT_SUM_TIMES_BITS;
  state->search.usual_miss_ns = (__u32)((7 * usual + (shared < cpu_ns ? 3 * usual : cpu_ns)) / 8);
}

VERIFIED_ONCE add_search_step(struct kt_task* state, struct scratch* scratch,
                              const struct kt_lookup* lookup) {
  if (!state || !scratch || !lookup) return 0;
  struct kt_search* search = &state->search;
  struct kt_lookup_sum* unfinished = &state->lookups.unfinished;
  const bool check = is_check_between_opens(state, lookup);
  if (!check && !continues_search(search, scratch, lookup)) end_search(state);

  // Blame depends on the name only for a check, a shared library, and what make looks for.
  const bool any_name =
      lookup->role == KT_ROLE_OPEN && !scratch->is_library && !(state->flags & KT_TASK_MAKE);
  struct kt_step* step = &scratch->event.step;
  step->kind = any_name ? KT_STEP_IN_DIRECTORY : KT_STEP_AT_PATH;
  step->role = lookup->role;
  step->outcome = lookup->outcome;
  step->previous = unfinished->step;
  step->id = step_id(step->previous, scratch->directory_hash + (any_name ? 0 : scratch->name_hash), step);
  if (!announce_step(state, scratch)) return 0;

  if (unfinished->step == 0) {
    search->name = scratch->name_hash;
    search->first_directory = scratch->directory_hash;
    search->opens = lookup->role == KT_ROLE_OPEN;
    search->steps = 0;
    unfinished->cpu_ns_and_times = 1;
  }
  unfinished->step = step->id;
  search->after_check = check;
  search->steps++;
  if (lookup->outcome == KT_MISS) {
    add_miss_time(state, step->id, lookup->cpu_ns);
  } else {
    end_search(state);
  }
  return 0;
}

// For a lookup that neither continues a search nor ends one.
static __always_inline void add_lone_step(struct kt_task* state, struct scratch* scratch,
                                          const struct kt_lookup* lookup) {
  const bool found = lookup->outcome == KT_HIT;
  struct kt_step* step = &scratch->event.step;
  *step = (struct kt_step){
      .kind = found ? KT_STEP_FILE : KT_STEP_IN_DIRECTORY, .role = lookup->role, .outcome = lookup->outcome};
  step->id = step_id(0, scratch->directory_hash + (found ? scratch->name_hash : 0), step);
  if (!announce_step(state, scratch)) return;
  add_to_sum(state, step->id, ((lookup->cpu_ns << KT_SUM_TIMES_BITS) + 1) * lookup->stands_for);
  state->lookups_summed += !found;
}

// The lookup's path is in the scratch event. Returns false if it is too long to be summed.
static __always_inline bool sum_lookup(struct kt_task* state, struct scratch* scratch,
                                       const struct kt_lookup* lookup) {
  if (!hash_name(scratch) || !hash_directory(scratch)) return false;
  // gcc resolves the links in a system header's path before each open. Those misses are no part of its
  // search.
  const bool searches =
      lookup->role == KT_ROLE_OPEN || (lookup->outcome == KT_MISS && lookup->role != KT_ROLE_READLINK);
  if (searches) add_search_step(state, scratch, lookup);
  if (!searches || lookup->outcome == KT_HIT) add_lone_step(state, scratch, lookup);
  return true;
}
