// The maps and global variables, and the functions that send records to the loader.
#pragma once

#include "compat.h"

#include "abi.h"

// The verifier checks a static function again on each path that calls it, and a global one only once, which
// can make loading ten times faster. A global one must return a number, and check its pointers for null.
#define VERIFIED_ONCE __noinline int

const volatile struct kt_settings settings = {};

// No variable that calls or faults read may share a cache line with one that forks write.
#define OWN_CACHE_LINE __attribute__((aligned(64)))

__u64 losses[KT_LOSS_KINDS] = {};
__u64 others_programs = 0;  // Programs that were not traced, under `settings.only_own_user`.
struct {
  __u64 value;
} OWN_CACHE_LINE last_id = {KT_FIRST_PROCESS};
// ktrace's own pid namespace and root, learnt from itself or from the command, which shares them.
__u32 pid_level = 0;
__u64 own_root = 0;
// Optional parts of an exec's records. The loader may change these at any time.
bool send_environment = false, send_cgroup = false;

struct {
  __uint(type, BPF_MAP_TYPE_TASK_STORAGE);
  __uint(map_flags, BPF_F_NO_PREALLOC);
  __type(key, int);
  __type(value, struct kt_task);
} tasks SEC(".maps");

struct {
  __uint(type, BPF_MAP_TYPE_RINGBUF);
} ring SEC(".maps");

// One program can be preempted by another, though never by itself, so each has its own space.
enum scratch_owner {
  SCRATCH_FORK,
  SCRATCH_EXEC,
  SCRATCH_ADOPT_AT_FORK,
  SCRATCH_ADOPT_AT_EXEC,
  SCRATCH_WORKER,
  SCRATCH_CALL,
  SCRATCH_FAULT,
  SCRATCH_MAKE,
  SCRATCH_SNAPSHOT,
  SCRATCH_SEARCH,
  SCRATCH_OWNERS
};

struct scratch {
  union {
    struct kt_event event;
    struct kt_usage usage;
    struct kt_task task;
    struct kt_lookup_sums lookups;
  };
  // Loop state lives here, not on the stack: the verifier does not follow values in a map, so it
  // checks a loop's body once rather than once a round.
  __u64 length;
  __u64 from;
  const struct dentry *dentry, *root_dentry;
  const struct mount *mount, *root_mount;
  const struct cgroup* cgroup;
  // The parts of the path in `event`, which path_hashes.h finds.
  __u64 directory_bytes, directory_hash, name_hash, is_library;
  // The walk of prerequisites.h: the next link at each depth, and the layout of a link.
  __u64 links[KT_PREREQUISITE_DEPTH], depth, since_make_4_4, target_exists;
};

struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, SCRATCH_OWNERS);
  __type(key, __u32);
  __type(value, struct scratch);
} scratches SEC(".maps");

static __always_inline struct kt_task* traced(struct task_struct* task) {
  return bpf_task_storage_get(&tasks, task, NULL, 0);
}

static __always_inline struct scratch* scratch_of(__u32 owner) {
  return bpf_map_lookup_elem(&scratches, &owner);
}

static __always_inline void count_loss(enum kt_loss kind) { __sync_fetch_and_add(&losses[kind], 1); }

static __always_inline __u64 new_id(void) { return __sync_fetch_and_add(&last_id.value, 1) + 1; }

static __always_inline __u64 unread_bytes(void) { return bpf_ringbuf_query(&ring, BPF_RB_AVAIL_DATA); }

// The loader drains on a timer. A wake-up costs an interrupt, so the loader is woken only if the record is
// urgent, or as each eighth of the ring fills.
static __always_inline bool send(struct kt_header* record, __u64 bytes, bool urgent) {
  const __u64 step = settings.ring_bytes / 8;
  urgent =
      urgent || settings.wake_per_event || (unread_bytes() & (step - 1)) + bytes + 2 * sizeof(__u64) > step;
  if (bpf_ringbuf_output(&ring, record, bytes, urgent ? BPF_RB_FORCE_WAKEUP : BPF_RB_NO_WAKEUP) == 0)
    return true;
  count_loss(record->type == KT_RECORD_FORK ? KT_LOSS_FORK : KT_LOSS_RING_FULL);
  return false;
}

// Half the ring is kept for the records that counts and names depend on.
static __always_inline bool has_room_for_lookups(void) { return unread_bytes() <= settings.ring_bytes / 2; }

// The same, for a record whose loss is counted here.
static __always_inline bool has_room_for_files(void) {
  if (has_room_for_lookups()) return true;
  count_loss(KT_LOSS_LOOKUP);
  return false;
}

static __always_inline void begin_event_at(struct kt_event* event, enum kt_record_type type,
                                           const struct kt_task* state, __u64 time_ns) {
  event->header = state->usage.header;
  event->header.type = (__u16)type;
  event->header.flags = 0;
  event->header.time_ns = time_ns;
}

static __always_inline void begin_event(struct kt_event* event, enum kt_record_type type,
                                        const struct kt_task* state) {
  begin_event_at(event, type, state, bpf_ktime_get_ns());
}

static __always_inline bool send_event(struct kt_event* event, __u64 text_bytes) {
  barrier_var(text_bytes);  // Or clang checks one register and uses another.
  if (text_bytes > KT_CHUNK_BYTES) text_bytes = KT_CHUNK_BYTES;
  return send(&event->header, __builtin_offsetof(struct kt_event, text) + text_bytes,
              event->header.flags & KT_EXEC_MAKE);
}
