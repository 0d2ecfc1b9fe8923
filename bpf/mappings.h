// Finds the mapping in which a page fault happened.
//
// bpf_find_vma takes the process's mmap lock, and with interrupts off, as they are here, it needs an
// interrupt of its own to release it. So this walks the tree of mappings with no lock, and checks what it
// finds. If another thread changes the tree meanwhile, or a kernel lays it out otherwise, the mapping is
// unknown.
#pragma once

#include "files.h"

// From include/linux/maple_tree.h. A node's address has its type in its low bits. After a word for its
// parent, a node has the last address of each slot but the final one, and then the slots.
enum { MAPLE_LEAF = 1, MAPLE_WITH_GAPS = 3, MAPLE_PIVOTS = 15, MAPLE_PIVOTS_WITH_GAPS = 9, MAPLE_HEIGHT = 6 };
enum { MAX_STACK_BYTES = 1 << 30 };

// Replaces the node in `scratch->from` with its slot for the address. Returns the node's type.
VERIFIED_ONCE descend_maple_node(struct scratch* scratch, __u64 address) {
  if (!scratch) return 0;
  const __u64* words = (const __u64*)(scratch->from & ~0xffULL) + 1;
  const int type = (int)(scratch->from >> 3 & 0xf);
  const __u64 count = type == MAPLE_WITH_GAPS ? MAPLE_PIVOTS_WITH_GAPS : MAPLE_PIVOTS;
  __u64 pivots[MAPLE_PIVOTS];
  bpf_probe_read_kernel(pivots, sizeof pivots, words);
  __u64 slot = 0;
  // A pivot of 0 ends a node that is not full.
  while (slot < count && pivots[slot] < address && (slot == 0 || pivots[slot] != 0)) slot++;
  bpf_probe_read_kernel(&scratch->from, sizeof scratch->from, words + count + slot);
  return type;
}

// Leaves the mapping's id in the scratch event.
VERIFIED_ONCE find_mapping(struct kt_task* state, struct scratch* scratch, __u64 address) {
  if (!state || !scratch) return 0;
  const struct mm_struct* mm = BPF_CORE_READ(bpf_get_current_task_btf(), mm);
  scratch->from = (__u64)BPF_CORE_READ(mm, mm_mt.ma_root);
  for (int level = 0; level < MAPLE_HEIGHT && descend_maple_node(scratch, address) > MAPLE_LEAF;) level++;
  const struct vm_area_struct* area = (const struct vm_area_struct*)scratch->from;
  const __u64 start = BPF_CORE_READ(area, vm_start), end = BPF_CORE_READ(area, vm_end);
  const __u64 stack = BPF_CORE_READ(mm, start_stack);
  enum kt_mapping mapping = KT_MAPPING_UNKNOWN;
  if (address < start || address >= end || BPF_CORE_READ(area, vm_mm) != mm) {
    // The stack grows by a fault just below it.
    if (!area && stack - address < MAX_STACK_BYTES) mapping = KT_MAPPING_STACK;
  } else {
    const struct file* file = BPF_CORE_READ(area, vm_file);
    if (file && announce_file(state, scratch, (__u64)file, KT_FILE_MAPPED)) return 0;
    const bool heap = start < BPF_CORE_READ(mm, brk) && end > BPF_CORE_READ(mm, start_brk);
    mapping = file                            ? KT_MAPPING_UNKNOWN
              : heap                          ? KT_MAPPING_HEAP
              : start <= stack && stack < end ? KT_MAPPING_STACK
                                              : KT_MAPPING_ANONYMOUS;
  }
  scratch->event.file.id = KT_MAPPING_ID(mapping);
  return 0;
}
