// Remembers what the loader has been told, so that a search's step, a file or a part of make's graph is sent
// once for the whole host. It may forget, and then something is only sent again.
#pragma once

#include "state.h"

enum { IDS_IN_BUCKET = 4 };

// The loader raises this when it forgets old ids, and all are then sent anew.
__u64 step_generation = 0;

// CPUs share this, but write to it only for an id that is new.
struct {
  __uint(type, BPF_MAP_TYPE_ARRAY);
  __type(key, __u32);
  __type(value, __u64[IDS_IN_BUCKET]);
} sent_ids SEC(".maps");

static __always_inline __u64 mix(__u64 hash, __u64 word) {
  hash = (hash ^ word) * 0x9e3779b97f4a7c15;
  return (hash ^ hash >> 32) * 0xd6e8feb86659fd93;
}

static __always_inline __u64* bucket_of(__u64 id) {
  const __u32 index = (__u32)(id >> 32) & (settings.id_buckets - 1);
  return bpf_map_lookup_elem(&sent_ids, &index);
}

// Call this once, before the record is sent: the generation may change meanwhile.
static __always_inline __u64 mark_of(__u64 id) { return id + step_generation; }

static __always_inline bool was_sent(const __u64* bucket, __u64 mark) {
  return bucket[0] == mark || bucket[1] == mark || bucket[2] == mark || bucket[3] == mark;
}

static __always_inline void note_sent(__u64* bucket, __u64 mark) {
  for (int at = IDS_IN_BUCKET - 1; at > 0; at--) bucket[at] = bucket[at - 1];
  bucket[0] = mark;
}
