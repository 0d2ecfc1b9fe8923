// Splits the path in a scratch event at its last slash, and hashes each part. `scratch->length` is the
// path's.
#pragma once

#include "sent_ids.h"

enum { MAX_HASHED_NAME = 96, MAX_HASHED_DIRECTORY = 384 };

// FNV-1a, from the end. It also notes whether the name holds ".so". Returns 0 if the name is too long.
VERIFIED_ONCE hash_name(struct scratch* scratch) {
  if (!scratch) return 0;
  const __u64 library_mark = '.' | 's' << 8 | 'o' << 16;
  __u64 hash = 0xcbf29ce484222325, recent = 0, is_library = 0, end = scratch->length;
#pragma nounroll
  for (int taken = 0; taken < MAX_HASHED_NAME; taken++, end--) {
    const __u8 byte = end ? (__u8)scratch->event.text[(end - 1) % KT_PATH_BYTES] : '/';
    if (byte == '/') {
      scratch->directory_bytes = end;
      scratch->name_hash = hash;
      scratch->is_library = is_library >> 63;
      return 1;
    }
    hash = (hash ^ byte) * 0x100000001b3;
    recent = (recent << 8 | byte) & 0xffffff;
    is_library |=
        (recent ^ library_mark) - 1;  // A branch here would double the verifier's work in each round.
  }
  return 0;
}

// Call after hash_name. Returns 0 if the directory is too long.
VERIFIED_ONCE hash_directory(struct scratch* scratch) {
  if (!scratch) return 0;
  const __u64* words = (const __u64*)scratch->event.text;
  __u64 hash = 0, left = scratch->directory_bytes;
#pragma nounroll
  for (__u64 at = 0; at < MAX_HASHED_DIRECTORY / sizeof *words; at++, left -= sizeof *words) {
    if (left < sizeof *words) {
      scratch->directory_hash = mix(hash, words[at] & ((1ULL << 8 * left) - 1));
      return 1;
    }
    hash = mix(hash, words[at]);
  }
  return 0;
}
