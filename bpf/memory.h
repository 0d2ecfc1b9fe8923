// Reports how much memory a process holds, when that has changed by enough to matter. The probes look where
// it can have changed: at some faults, after a long call, at a sample of the clock, and at a switch.
#pragma once

#include "state.h"

enum memory_occasion { WHILE_RUNNING, BEFORE_SLEEP, AT_END };

// In pages of 4 KiB. A running process is reported at most once in MIN_MEMORY_MS, unless its change is large.
enum { SMALL_CHANGE = 8, CHANGE_AT_END = 256, LARGE_CHANGE = 2048, CHANGE_FRACTION = 32, MIN_MEMORY_MS = 16 };

static __always_inline __u64 pages_held(const struct mm_struct* mm, enum page_kind kind) {
  const __s64 pages = pages_of(mm, kind);
  return pages > 0 ? (__u64)pages : 0;
}

static __always_inline __u32 coarse_ms(__u64 time_ns) { return (__u32)(time_ns >> 20); }

// Call when a thread starts, or starts a new program.
static __always_inline void restart_memory(struct kt_task* state, __u64 now) {
  state->sent_pages = state->pages_at_last_child = state->pages_kept_since = 0;
  state->sent_pages_ms = coarse_ms(now);
}

// `parent` must belong to the running task.
static __always_inline void note_memory_at_fork(struct kt_task* parent, struct kt_task* child,
                                                const struct mm_struct* childs_memory) {
  const struct task_struct* task = bpf_get_current_task_btf();
  child->inherited_pages = (__u32)pages_held(childs_memory, ANONYMOUS_PAGES);
  if (child->inherited_pages >= LARGE_CHANGE && childs_memory != task->mm)
    parent->pages_at_last_child = parent->pages_kept_since = child->inherited_pages;
}

static __always_inline __u32 fewer_of(__u32 pages, __u64 others) {
  return pages < others ? pages : (__u32)others;
}

// After a fork, a write copies a page and leaves the kernel's counts as they were.
static __always_inline void note_copies(struct kt_task* state, __u32 pages) {
  state->inherited_pages -= fewer_of(state->inherited_pages, pages);
  state->pages_kept_since -= fewer_of(state->pages_kept_since, pages);
}

// `state` must belong to the running task.
VERIFIED_ONCE report_memory(struct kt_task* state, __u32 occasion) {
  struct task_struct* task = bpf_get_current_task_btf();
  const struct mm_struct* mm = task->mm;
  if (!state || !mm || state->flags & KT_TASK_BEFORE_FIRST_EXEC) return 0;
  const __u64 anonymous = pages_held(mm, ANONYMOUS_PAGES);
  state->inherited_pages = fewer_of(state->inherited_pages, anonymous);
  state->pages_kept_since = fewer_of(state->pages_kept_since, anonymous);
  struct {
    struct kt_header header;
    struct kt_memory memory;
  } record = {
      state->usage.header,
      {.own = anonymous - state->inherited_pages + (__u64)mm->pgtables_bytes.counter / settings.page_bytes,
       .inherited = state->inherited_pages,
       .shared = pages_held(mm, SHARED_PAGES),
       .left = state->pages_at_last_child - state->pages_kept_since}};
  // Half, so that a page which stops being inherited changes the sum.
  const __u64 pages =
      record.memory.own + record.memory.inherited / 2 + record.memory.shared + record.memory.left;
  const __u64 sent = state->sent_pages, change = pages > sent ? pages - sent : sent - pages;
  if (change < SMALL_CHANGE || change < sent / CHANGE_FRACTION) return 0;
  // A build that never sleeps still gets a figure.
  if (occasion == AT_END && change < CHANGE_AT_END && record.header.process != KT_FIRST_PROCESS) return 0;
  const __u64 now = bpf_ktime_get_ns();
  const bool recent = coarse_ms(now) - state->sent_pages_ms < MIN_MEMORY_MS;
  if ((occasion == WHILE_RUNNING && recent && change < LARGE_CHANGE) || !has_room_for_lookups()) return 0;
  record.header.type = KT_RECORD_MEMORY;
  record.header.flags = 0;
  record.header.time_ns = now;
  if (!send(&record.header, sizeof record, false)) return 0;
  state->sent_pages = (__u32)pages;
  state->sent_pages_ms = coarse_ms(now);
  return 0;
}

// A thread that sleeps may do so for hours, so what it holds is sent now. One that has had no fault since its
// last sleep has most likely not changed.
static __always_inline void report_memory_at_switch(struct kt_task* state, const struct task_struct* task,
                                                    bool preempted) {
  const __u32 faults = (__u32)task->min_flt;
  if (!settings.memory || faults == state->faults_at_switch) return;
  const bool sleeps = !preempted && task->__state & TASK_INTERRUPTIBLE;
  if (sleeps) state->faults_at_switch = faults;
  report_memory(state, sleeps ? BEFORE_SLEEP : WHILE_RUNNING);
}
