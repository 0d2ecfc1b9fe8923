// Everything that the probes and the user-space loader share: settings, the state of a traced thread, and the
// ring buffer's records. This file is both C and C++. None of it reaches a recording, so it may change
// freely.
#pragma once

#ifdef __cplusplus
#include <linux/types.h>
#define KT_ASSERT static_assert
#else
#define KT_ASSERT _Static_assert
#endif

#include "task_counters.h"

enum kt_limit {
  KT_PATH_BYTES = 4096,
  KT_NAME_BYTES = 256,
  KT_CHUNK_BYTES = 8192,
  KT_ARGUMENT_BYTES = 1 << 20,
  KT_ENVIRONMENT_BYTES = 256 << 10,
  KT_CALL_NUMBERS = 512,
  KT_CALL_SLOTS = 40,
  KT_LOOKUP_SUMS = 78,
  KT_LOOKUP_HINTS = 256,
  KT_SEARCH_STEPS = 1024,  // A longer search is taken for several.
  KT_VARIANT_INDEXES = 16,
  KT_CAUSES = 7,
  KT_HITS_PER_SAMPLE = 61,  // Prime, so that few loops have a period that divides it.
  KT_FAULTS_PER_SAMPLE = 7,
  KT_FAULTS_PER_MAPPING = 64,  // On average, one in so many has its mapping looked up.
  KT_PREREQUISITE_DEPTH = 32,
};

enum kt_loss {
  KT_LOSS_RING_FULL,
  KT_LOSS_FORK,  // The ring was full for a fork record, so a process is uncounted.
  KT_LOSS_NO_STORAGE,
  KT_LOSS_SKIPPED,
  KT_LOSS_LOOKUP,
  KT_LOSS_KINDS,
};

// The part that a system call plays for the probes.
enum kt_role {
  KT_ROLE_NONE,
  KT_ROLE_STAT,
  KT_ROLE_OPEN,
  KT_ROLE_ACCESS,
  KT_ROLE_READLINK,
  KT_ROLE_CREATE,
  KT_ROLE_REMOVE,
  KT_ROLE_WRITE,
  KT_ROLE_WRITEV,
  KT_ROLE_EXEC,
  KT_ROLE_EXIT,
};

// In the order of Cause, in user/model/causes.h.
enum kt_cause {
  KT_CAUSE_LOOKUP,
  KT_CAUSE_IO,
  KT_CAUSE_MEMORY,
  KT_CAUSE_FAULT,
  KT_CAUSE_SPAWN,
  KT_CAUSE_EXIT,
  KT_CAUSE_OTHER,
};

// Tells some calls from the others of their role.
enum kt_form { KT_FORM_USUAL, KT_FORM_STATX, KT_FORM_RENAME, KT_FORM_MKDIR };

enum { KT_NO_ARGUMENT = 0xff };

struct kt_call_info {
  __u8 role;
  __u8 dir_argument;
  __u8 path_argument;
  __u8 flags_argument;
  __u8 flags_by_pointer;
  __u8 cause;
  __u8 form;
  __u8 padding;  // To a power of two.
};

// All but the first are in the order of Scope::Kind, in user/model/source.h.
enum kt_scope { KT_SCOPE_COMMAND, KT_SCOPE_HOST, KT_SCOPE_CGROUP, KT_SCOPE_TREE, KT_SCOPE_USER };

struct kt_settings {
  struct kt_call_info call_table[2][KT_CALL_NUMBERS];  // Native, then 32-bit.
  __u64 scope_id;
  __u32 ring_bytes, id_buckets;  // Powers of two.
  __u32 own_uid;
  __u32 page_bytes;
  __u8 only_own_user;  // A program that has any other user's or group's rights is not watched.
  __u8 scope;
  __u8 timed;           // Calls, faults and exits are timed, and lookups, files and mappings are sent.
  __u8 memory;          // What each process holds is sent.
  __u8 all_paths;       // Every lookup is sent.
  __u8 wake_per_event;  // Every record wakes the loader.
};

// A call's key is its number and these bits.
enum kt_call_key {
  KT_KEY_NUMBER = 0x0fff,  // All bits set stands for any number out of range.
  KT_KEY_COMPAT = 0x1000,
  KT_KEY_VARIANT = 0x2000,  // A stat by descriptor, a readlink of what is no link, or a failed exec.
  KT_KEY_USED = 0x4000,     // Keeps the key of call 0 apart from "no call".
};

struct kt_call_slot {
  __u32 key;
  __u32 calls;
  __u32 errors;
  __u64 cpu_ns;
  __u64 wait_ns;
};

enum kt_record_type {
  KT_RECORD_FORK,
  KT_RECORD_THREAD,
  KT_RECORD_STRINGS,  // A piece of the arguments, then of the environment, of the exec that follows.
  KT_RECORD_EXEC,
  KT_RECORD_CWD,  // Components from the leaf upwards, each ended by a NUL.
  KT_RECORD_CHECKED_PATH,
  KT_RECORD_WRITTEN_PATH,
  KT_RECORD_LOG_LINE,
  KT_RECORD_LOOKUP,
  KT_RECORD_USAGE,
  KT_RECORD_FOUND,   // A process that was already running. The payload is that of a fork.
  KT_RECORD_CGROUP,  // The cgroup of the next exec, encoded like KT_RECORD_CWD.
  KT_RECORD_STEP,
  KT_RECORD_LOOKUP_SUMS,
  KT_RECORD_FILE,  // The text is the file's path, encoded like KT_RECORD_CWD.
  KT_RECORD_NAME,
  KT_RECORD_MEMORY,
  KT_RECORD_PREREQUISITES,  // For each, a byte of depth, a byte for its mark, its name and a NUL.
};

enum kt_record_flag {
  KT_TEXT_CUT = 1 << 0,
  KT_FORK_RECIPE = 1 << 1,  // The text is the target.
  KT_FORK_SHELL = 1 << 2,
  KT_EXEC_INTERPRETED = 1 << 3,  // Run by a #! line, or by binfmt_misc.
  KT_EXEC_STDOUT_CAPTURED = 1 << 4,
  KT_EXEC_OTHER_ROOT = 1 << 5,
  KT_EXEC_MAKE = 1 << 6,
  KT_USAGE_COMPAT = 1 << 7,
  KT_USAGE_EXIT = 1 << 8,             // The thread has begun to exit; `wait_status` is set.
  KT_USAGE_GONE = 1 << 9,             // The thread has left the CPU for the last time.
  KT_USAGE_FINAL = 1 << 10,           // The return of `open_call` will not be reported.
  KT_EXEC_PRESERVES_ARGV0 = 1 << 11,  // These two are flags of a binfmt_misc registration.
  KT_EXEC_OPENS_BINARY = 1 << 12,
  KT_USAGE_OOM = 1 << 13,  // The OOM killer chose the process.
};

struct kt_header {
  __u16 type;
  __u16 flags;
  __u32 pid;      // As ktrace's own pid namespace numbers it.
  __u64 process;  // Never reused, unlike the pid.
  __u64 time_ns;
};

struct kt_fork {
  __u64 parent;
};

// The text is the path given to exec, then the name of the file that runs, each ended by a NUL.
struct kt_exec {
  __u32 argument_bytes;
  __u32 environment_bytes;
  __u64 stdin_pipe, stdout_inode;  // As in kt_file, or 0. The output is a pipe or a regular file.
};

enum kt_outcome { KT_MISS, KT_HIT, KT_OTHER_ERROR };

// The text is the path and a NUL. If the path starts from a descriptor, that directory follows, leaf first.
struct kt_lookup {
  __u64 cpu_ns;
  __u64 slept_ns;
  __u8 role;
  __u8 outcome;
  __u8 stands_for;  // The sampling weight; 0 if the lookup is sent only because it slept.
  __u8 from_descriptor;
};

enum kt_step_kind {
  KT_STEP_IN_DIRECTORY,  // A step of a search, for any name. The text is the path up to its last slash.
  KT_STEP_AT_PATH,       // A step of a search, for one name.
  KT_STEP_FILE,          // A file that was found. It is no part of a search.
};

// Says what an id in a kt_lookup_sum stands for. searches.h has the scheme.
struct kt_step {
  __u64 id;
  __u64 previous;  // The search's step before this one, or 0.
  __u8 kind;
  __u8 role;
  __u8 outcome;
};

struct kt_cwd {
  __u64 fingerprint;
};

// What make or another builder learnt from a stat. The text is the path.
struct kt_check {
  __s64 modified_ns, size_bytes;
  __u8 outcome;  // KT_OTHER_ERROR also if the answer was not read.
};

enum kt_file_use { KT_FILE_READ, KT_FILE_EXECUTED, KT_FILE_WRITTEN, KT_FILE_MAPPED };

// Says what an id in a kt_lookup_sum stands for. A write is never summed, so this record also reports it.
struct kt_file {
  __u64 id;
  __u64 inode;  // With the device.
  __s64 modified_ns, size_bytes;
  __u8 use;
};

// The mappings that are no file's. Their ids are fixed, and differ in their highest byte as others do.
enum kt_mapping { KT_MAPPING_HEAP, KT_MAPPING_ANONYMOUS, KT_MAPPING_STACK, KT_MAPPING_UNKNOWN };
#define KT_MAPPING_ID(mapping) ((__u64)(mapping) << 56 | 1)

// A rename is KT_NAME_MOVED_AWAY and then KT_NAME_CREATED.
enum kt_name_change { KT_NAME_CREATED, KT_NAME_DIRECTORY, KT_NAME_MOVED_AWAY, KT_NAME_REMOVED };

// The text is as for a kt_lookup.
struct kt_name {
  __u8 change;
  __u8 from_descriptor;
};

// In pages. MemoryHeld, in user/model/events.h, says what each is.
struct kt_memory {
  __u64 own, inherited, shared, left;
  __u64 padding;  // To the size of a kt_file.
};

// The layout of every record but KT_RECORD_USAGE and KT_RECORD_LOOKUP_SUMS. Only the used part of `text` is
// sent.
struct kt_event {
  struct kt_header header;
  union {
    struct kt_fork fork;
    struct kt_exec exec;
    struct kt_lookup lookup;
    struct kt_step step;
    struct kt_cwd cwd;
    struct kt_check check;
    struct kt_file file;
    struct kt_name name;
    struct kt_memory memory;
  };
  char text[KT_CHUNK_BYTES];
};

enum { KT_SUM_TIMES_BITS = 24 };

// Ids are odd. The complement of a step's id has the excess time of that step when it was slow, and no times.
// The complement of a mapping's id has those of its faults that were timed.
struct kt_lookup_sum {
  __u64 step;
  __u64 cpu_ns_and_times;  // The lowest KT_SUM_TIMES_BITS hold the times.
};

// A thread's lookups since its previous such record. Only the used sums are sent.
struct kt_lookup_sums {
  struct kt_header header;  // Its time is that of the first lookup.
  __u64 thread;
  __u64 cwd;                        // The fingerprint of the directory that relative paths start from, or 0.
  struct kt_lookup_sum unfinished;  // The search that is going on, if any. A later record will hold it.
  __u32 sequence;
  __u32 used;
  struct kt_lookup_sum sums[KT_LOOKUP_SUMS];
};

// How a thread tells whether its next lookup continues its unfinished search. These are hashes.
struct kt_search {
  __u64 name, first_directory;
  __u16 steps;
  __u8 opens;           // It is a search with open, and not with stat, access or exec.
  __u8 after_check;     // Its last step was one of those others, between two opens.
  __u32 usual_miss_ns;  // A moving average over all the thread's searches.
};

// Running totals for a thread. A tick, a switch or a sample can add to them at any moment, so they are
// never reset.
struct kt_totals {
  __u64 run_ns;
#define KT_TOTAL(counter, ...) __u64 counter;
  KT_TASK_COUNTERS(KT_TOTAL)
#undef KT_TOTAL
  __u64 faults;
  __u64 fault_wait_ns;
  __u32 samples[KT_CAUSES];
};

struct kt_timed_faults {
  __u64 count;
  __u64 cpu_ns;
};

// Properties of a thread, repeated in all its usage records.
enum kt_trait {
  KT_IO_WORKER = 1 << 0,  // The thread works for an io_uring, and never leaves the kernel.
};

// What a thread did since its previous usage record. Only the used slots are sent.
struct kt_usage {
  struct kt_header header;
  __u64 thread;
  __u32 sequence;
  __s32 wait_status;
  struct kt_totals from, to;
  struct kt_timed_faults minor, major;
  __u64 exit_ns, exit_wait_ns;
  __u64 startup_ns;
  __u64 probe_ns;    // Time spent in the probes that time themselves.
  __u64 peak_pages;  // 0 if unknown.
  // The length of all the thread's finished stays on a CPU, and the part that the scheduler charged to it.
  // The rest was stolen by the hypervisor.
  __u64 on_cpu_ns, charged_ns;
  __u32 open_call;  // The key of a call that has begun and not returned, or 0.
  __u16 slots_used;
  __u16 traits;
  __u32 counters_read;   // A bit for each kt_task_counter that this kernel keeps.
  __u32 before_exec_us;  // CPU time from its fork to its first exec.
  struct kt_call_slot slots[KT_CALL_SLOTS];
};

enum kt_task_flag {
  KT_TASK_BEFORE_FIRST_EXEC = 1 << 0,  // Still running ktrace's code: nothing counts until it execs.
  KT_TASK_FORKED = 1 << 1,             // Has not called exec since its fork.
  KT_TASK_MAKE = 1 << 2,
  KT_TASK_PROBED = 1 << 3,       // A make whose uprobes are known to work.
  KT_TASK_PROBED_LATE = 1 << 4,  // A make that started a recipe line before its uprobes were in place.
  KT_TASK_UNNAMED = 1 << 5,      // Under a recipe line that no uprobe named.
  KT_TASK_IN_FORK = 1 << 6,      // Has not yet returned from its fork.
  KT_TASK_KILLED = 1 << 7,       // Has taken a signal that it does not handle.
  KT_TASK_BUILDER = 1 << 8,      // A ninja or a cargo, whose checks of files are sent as make's are.
};

// A thread's state, in task-local storage. A task is traced if and only if it has one.
struct kt_task {
  __u32 flags;
  __u16 next_fork_flags;
  __u16 target_word;  // 1 + the index of the word in make's `struct child` that points to the target, or 0.
  __u64 target;       // make's `struct file` for the job that it is about to start.
  // While the thread runs, the clock minus this is its CPU time. 0 until the thread is first switched in.
  __u64 off_cpu_ns;
  __u64 cwd_fingerprint;
  __u64 earlier_peak_pages;
  __u64 earlier_run_ns;  // The CPU time that went to the thread's earlier programs.
  __u64 exec_cpu_ns;
  __u64 code_start, code_bytes;  // The program's text segment. Cleared when that code first runs.
  __u64 faults, fault_wait_ns;
  __u64 timed_mapping;  // The id of the mapping of the fault that is being timed, or 0.
  __u32 inherited_pages;
  __u32 pages_at_last_child,
      pages_kept_since;             // When it last forked, if it was large; and how many it still has.
  __u32 sent_pages, sent_pages_ms;  // The last reading of memory that was sent, and when.
  __u32 faults_at_switch;
  __u32 samples[KT_CAUSES];
  __u8 off_cpu_reason;
  __u8 had_major_fault;
  __u8 hits_unsent;
  __u64 probe_began_ns;
  __u64 switched_ns;  // When the thread last left a CPU, or came back to one.
  __u64 entered_ns;   // When the timer of timing.h started, or 0.
  // Time off the CPU since the timer started, and the part of that which began with a sleep.
  __u64 away_ns, slept_ns;
  struct kt_usage usage;
  __u8 slot_of[KT_CALL_NUMBERS + KT_VARIANT_INDEXES];
  struct kt_search search;
  __u32 lookups_summed;  // How many would be lost with `lookups`.
  struct kt_lookup_sums lookups;
  __u8 sum_of[KT_LOOKUP_HINTS];
};

enum { KT_FIRST_PROCESS = 1 };

// The cookies of the uprobes.
enum kt_make_function { KT_CHILD_EXECUTE_JOB, KT_TARGET_ENVIRONMENT };
enum { KT_MAKE_SINCE_4_4 = 2 };  // Added to a cookie.

KT_ASSERT(sizeof(struct kt_header) == 24, "the header has no padding");
KT_ASSERT(__builtin_offsetof(struct kt_event, text) == sizeof(struct kt_header) + sizeof(struct kt_memory),
          "a record of memory, which has no text, is built without a kt_event");
KT_ASSERT(KT_TASK_COUNTER_COUNT <= 32, "each has a bit of counters_read");
KT_ASSERT(sizeof(struct kt_task) <= 3968, "with the kernel's header, each fork allocates one page for it");
