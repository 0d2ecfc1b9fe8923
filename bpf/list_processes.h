// What the iterator of `ktrace bench iter` writes for each process.
#pragma once

#ifndef __bpf__
#include <linux/types.h>
#endif

struct kt_process_entry {
  __u64 user_ns, system_ns, minor_faults, major_faults;
  __u32 pid, unused;
  char name[16];
};
