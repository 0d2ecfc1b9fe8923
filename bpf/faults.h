// Counts and times page faults in user mode. Every fault is counted. No tracepoint marks the end of a fault,
// and the software perf event that does is expensive, so that event samples one minor fault in
// KT_FAULTS_PER_SAMPLE.
#pragma once

#include "cpu_state.h"
#include "mappings.h"
#include "memory.h"

bool minor_fault_event_attached = false;  // The loader detaches the event while it costs too much.

// How often that event has fired on each CPU, for any task. The loader tells its cost from this.
struct {
  __uint(type, BPF_MAP_TYPE_PERCPU_ARRAY);
  __uint(max_entries, 1);
  __type(key, __u32);
  __type(value, __u64);
} fault_samples SEC(".maps");

// The dynamic loader's work ends at the first instruction of the program's own code. That instruction faults,
// unless the code shares a segment with tables that the dynamic loader has read.
static __always_inline void note_startup(struct cpu_state* cpu) {
  struct kt_task* state = traced(bpf_get_current_task_btf());
  if (!state) return;
  cpu->code_bytes = state->code_bytes = 0;
  const __u64 now = cpu_clock(state);
  if (state->exec_cpu_ns && now > state->exec_cpu_ns) state->usage.startup_ns += now - state->exec_cpu_ns;
}

// `counted` is true of a random share of the faults, which stand for all. `timed` is true of those whose end
// will be seen, which tell what a fault in that mapping costs.
VERIFIED_ONCE look_at_fault(__u64 address, __u32 counted, __u32 timed, __u32 copies) {
  struct kt_task* state = traced(bpf_get_current_task_btf());
  struct scratch* scratch = scratch_of(SCRATCH_FAULT);
  if (!state || !scratch || state->flags & KT_TASK_BEFORE_FIRST_EXEC) return 0;
  begin_probe(state, bpf_ktime_get_ns());
  if (counted && copies) note_copies(state, KT_FAULTS_PER_MAPPING);
  if (counted) report_memory(state, WHILE_RUNNING);
  if (settings.timed) {
    find_mapping(state, scratch, address);
    if (counted) add_to_sum(state, scratch->event.file.id, 1);
    state->timed_mapping = timed ? scratch->event.file.id : 0;
  }
  end_probe(state);
  return 0;
}

// `faults_before_sample` predicts which fault the perf event will sample. The event counts the faults of
// every task on the CPU, so the prediction does too. It can run ahead, which only costs a few readings of the
// clock.
SEC("tp_btf/page_fault_user")
int BPF_PROG(on_fault, unsigned long address, struct pt_regs* regs, unsigned long error_code) {
  enum { WRITE_TO_PRESENT_PAGE = 3 };
  struct cpu_state* cpu = this_cpu_state(bpf_get_current_task_btf());
  if (!cpu) return 0;
  const bool sampled = settings.timed && minor_fault_event_attached && cpu->faults_before_sample == 0;
  if (settings.timed && cpu->faults_before_sample) cpu->faults_before_sample--;
  if (!cpu->traced) return 0;
  cpu->faults++;
  const bool counted = cpu->faults_before_mapping-- == 0;
  // The gaps vary, or a program's loop could keep in step with them.
  if (counted)
    cpu->faults_before_mapping = KT_FAULTS_PER_MAPPING / 2 + bpf_get_prandom_u32() % KT_FAULTS_PER_MAPPING;
  // Looking up a mapping costs several faults' worth of probes, so only as many timed faults get that too.
  const bool prices = sampled && cpu->prices_next_mapping;
  if (counted || prices) {
    cpu->prices_next_mapping = counted;
    look_at_fault(address, counted, prices, (error_code & WRITE_TO_PRESENT_PAGE) == WRITE_TO_PRESENT_PAGE);
  }
  if (!settings.timed) return 0;
  if (instruction_pointer(regs) - cpu->code_start < cpu->code_bytes) note_startup(cpu);
  cpu->entered_ns = sampled || cpu->times_every_fault ? bpf_ktime_get_ns() : NOT_TIMED;
  return 0;
}

static __always_inline void end_fault(struct cpu_state* cpu, bool major) {
  if (!cpu->traced) return;
  const __u64 now = bpf_ktime_get_ns();
  struct kt_task* state = traced(bpf_get_current_task_btf());
  if (!state) return;
  flush_pending(state, cpu);
  // Major faults are few and long, so a thread that has had one has all its later ones timed.
  if (major) cpu->times_every_fault = state->had_major_fault = true;
  if (state->entered_ns == 0 || state->usage.open_call) return;
  struct kt_timed_faults* timed = major ? &state->usage.major : &state->usage.minor;
  timed->count++;
  const __u64 cpu_ns = stop_timer(state, now).cpu_ns;
  timed->cpu_ns += cpu_ns;
  if (!major && state->timed_mapping)
    add_to_sum(state, ~state->timed_mapping, (cpu_ns << KT_SUM_TIMES_BITS) + 1);
  state->timed_mapping = 0;
}

SEC("perf_event")
int on_minor_fault_end(void* ctx) {
  struct cpu_state* cpu = this_cpu_state(bpf_get_current_task_btf());
  const __u32 only = 0;
  __u64* samples = bpf_map_lookup_elem(&fault_samples, &only);
  if (!cpu || !samples) return 0;
  ++*samples;
  cpu->faults_before_sample = KT_FAULTS_PER_SAMPLE - 1;
  end_fault(cpu, false);
  return 0;
}

SEC("perf_event")
int on_major_fault_end(void* ctx) {
  struct cpu_state* cpu = this_cpu_state(bpf_get_current_task_btf());
  if (cpu) end_fault(cpu, true);
  return 0;
}
