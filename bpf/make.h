// Learns from GNU make which target each of its children is for.
//
// make calls target_environment(file) once a recipe, and child_execute_job(child, ...) just before it starts
// each line. `child` holds a pointer to `file`, whose first member is the name. The pointer's offset varies
// between versions, so it is found by searching `child`. Both probes are on entry: a return probe would
// rewrite make's stack and, from 6.11, add a system call to the build.
#pragma once

#include "prerequisites.h"

enum { CHILD_WORDS = 8, STACK_FRAME_BYTES = 64 << 10, OUTPUT_OFFSET_IN_4_2 = 52 };

static __always_inline bool is_named_make(const struct task_struct* task) {
  const char* name = task->comm;
  const __u32 head = *(const __u32*)name;
  const __u32 make = 'm' | 'a' << 8 | 'k' << 16 | 'e' << 24;
  if (head == make) return name[4] == 0 || (name[4] == '-' && name[5] >= '0' && name[5] <= '9');
  if (head == ('g' | make << 8)) return name[4] == 'e' && name[5] == 0;
  return head == ('g' | 'n' << 8 | 'u' << 16 | 'm' << 24) && *(const __u32*)(name + 4) == make >> 8;
}

// `checks_files`, in user/model/programs.cpp, has the same rule.
static __always_inline __u32 builder_flags(const struct task_struct* task) {
  if (is_named_make(task)) return KT_TASK_MAKE;
  const char* name = task->comm;
  const __u32 head = *(const __u32*)name;
  const bool ninja = head == ('n' | 'i' << 8 | 'n' << 16 | 'j' << 24) && name[4] == 'a';
  const bool samu = head == ('s' | 'a' << 8 | 'm' << 16 | 'u' << 24) && name[4] == 0;
  const bool cargo = head == ('c' | 'a' << 8 | 'r' << 16 | 'g' << 24) && name[4] == 'o' && name[5] == 0;
  return ninja || samu || cargo ? KT_TASK_BUILDER : 0;
}

static __always_inline void note_target(struct kt_task* state, const struct pt_regs* ctx) {
  // make 4.4 passes no file for $(shell).
  if (first_parameter(ctx)) state->target = first_parameter(ctx);
}

// make 4.2 passes &child->output instead. That member follows an int, so it is never aligned as a `child` is.
static __always_inline __u64 child_of(__u64 parameter) {
  return parameter % sizeof(__u64) == 0 ? parameter : parameter - OUTPUT_OFFSET_IN_4_2;
}

static __always_inline void note_job(struct kt_task* state, const struct pt_regs* ctx) {
  const __u64 parameter = first_parameter(ctx);
  state->flags |= KT_TASK_MAKE;
  state->next_fork_flags = 0;
  // A recipe's `child` is on the heap; that of a $(shell) is a local of the caller.
  if (parameter - stack_pointer(ctx) < STACK_FRAME_BYTES) {
    state->next_fork_flags = KT_FORK_SHELL;
    return;
  }
  __u64 words[CHILD_WORDS];
  if (bpf_probe_read_user(words, sizeof words, (const void*)child_of(parameter)) != 0) return;
#pragma unroll
  for (int word = 0; word < CHILD_WORDS; word++) {
    const bool known = state->target_word == word + 1;
    if (known || (state->target_word == 0 && state->target != 0 && state->target == words[word])) {
      state->target_word = (__u16)(word + 1);
      state->target = words[word];
      state->next_fork_flags = KT_FORK_RECIPE;
      state->flags |= KT_TASK_PROBED;
      break;
    }
  }
}

static __always_inline int enter_make_function(struct pt_regs* ctx) {
  struct kt_task* state = traced(bpf_get_current_task_btf());
  if (!state) return 0;
  const __u64 cookie = bpf_get_attach_cookie(ctx);
  if (cookie % KT_MAKE_SINCE_4_4 == KT_TARGET_ENVIRONMENT) {
    note_target(state, ctx);
    return 0;
  }
  note_job(state, ctx);
  if (state->next_fork_flags == KT_FORK_RECIPE) send_prerequisites(state, cookie & KT_MAKE_SINCE_4_4);
  return 0;
}

// The same code twice, because a program is loaded for one kind of link: a perf event, or uprobe_multi.
SEC("uprobe")
int on_make_function(struct pt_regs* ctx) { return enter_make_function(ctx); }

SEC("uprobe")
int on_make_functions(struct pt_regs* ctx) { return enter_make_function(ctx); }

// Adds make's current job to a fork record, and returns the length of the text. The job applies to every fork
// until the next job: a script with no #! is started a second time, under the shell.
static __always_inline __u64 describe_job(struct kt_event* event, const struct kt_task* make) {
  const __u16 flags = make->next_fork_flags;
  if (flags != KT_FORK_RECIPE) {
    event->header.flags |= flags;
    return 0;
  }
  const char* name = NULL;
  bpf_probe_read_user(&name, sizeof name, (const void*)make->target);
  const long copied = bpf_probe_read_user_str(event->text, KT_PATH_BYTES, name);
  if (copied <= 1) return 0;
  event->header.flags |= copied == KT_PATH_BYTES ? KT_FORK_RECIPE | KT_TEXT_CUT : KT_FORK_RECIPE;
  return (__u64)copied - 1;
}
