// Every difference between kernel versions, behind small accessors. x86.h and arm64.h have the differences
// between CPUs.
#pragma once

#include "vmlinux.h"

#include <bpf/bpf_core_read.h>
#include <bpf/bpf_helpers.h>
#include <bpf/bpf_tracing.h>

#if defined(__TARGET_ARCH_x86)
#include "x86.h"
#elif defined(__TARGET_ARCH_arm64)
#include "arm64.h"
#else
#error "the probes know the registers of x86-64 and arm64 only"
#endif

enum {
  AT_FDCWD = -100,
  AT_EMPTY_PATH = 0x1000,
  O_CREAT = 0100,
  O_TRUNC = 01000,
  S_IFMT = 0170000,
  S_IFIFO = 0010000,
  S_IFREG = 0100000,
  FMODE_WRITE = 0x2,
  ENOENT = 2,
  ENOTDIR = 20,
  EINVAL = 22,
  MAX_ERRNO = 4095,
  ERESTARTSYS = 512,
  ERESTART_RESTARTBLOCK = 516,
  PF_EXITING = 0x4,
  PF_IO_WORKER = 0x10,
  PF_KTHREAD = 0x200000,
  SIGNAL_GROUP_EXIT = 0x4,
  TASK_INTERRUPTIBLE = 0x1,
  TASK_STOPPED_OR_TRACED = 0xc,
  TASK_DEAD = 0x80,
  JOBCTL_TRAP_FREEZE = 1 << 23,
  SIGKILL = 9,
  BINPRM_FLAGS_PRESERVE_ARGV0 = 1 << 3,
};

// The registers that the task had when it last entered the kernel.
static __always_inline const struct pt_regs* user_registers(struct task_struct* task) {
  return (const struct pt_regs*)bpf_task_pt_regs(task);
}

// The process's id in the pid namespace at depth `level`, or null if the process is not nested so deep.
static __always_inline const struct upid* pid_entry(struct task_struct* task, __u32 level) {
  const struct pid* pid = BPF_CORE_READ(task, group_leader, thread_pid);
  if (BPF_CORE_READ(pid, level) < level) return NULL;
  const char* numbers = (const char*)pid + bpf_core_field_offset(struct pid, numbers);
  return (const struct upid*)(numbers + (__u64)level * bpf_core_type_size(struct upid));
}

static __always_inline __u32 pid_at_level(struct task_struct* task, __u32 level) {
  const struct upid* entry = pid_entry(task, level);
  return (__u32)BPF_CORE_READ(entry, nr);
}

static __always_inline __u64 namespace_at_level(struct task_struct* task, __u32 level) {
  const struct upid* entry = pid_entry(task, level);
  return (__u64)BPF_CORE_READ(entry, ns);
}

enum page_kind { FILE_PAGES = 0, ANONYMOUS_PAGES = 1, SHARED_PAGES = 3 };

// The kernel adds each CPU's changes to these counters in batches, so a small one can be below 0.
static __always_inline __s64 pages_of(const struct mm_struct* mm, enum page_kind kind) {
  const struct mm_struct___before_6_2* old = (const void*)mm;
  if (bpf_core_field_exists(old->rss_stat)) {
    long counts[4] = {};
    bpf_core_read(counts, sizeof counts, &old->rss_stat);
    return counts[kind];
  }
  const char* first = (const char*)mm + bpf_core_field_offset(struct mm_struct, rss_stat);
  const __u64 step = bpf_core_type_size(struct percpu_counter);
  return BPF_CORE_READ((const struct percpu_counter*)(first + kind * step), count);
}

static __always_inline __s64 resident_pages(const struct mm_struct* mm) {
  return pages_of(mm, FILE_PAGES) + pages_of(mm, ANONYMOUS_PAGES) + pages_of(mm, SHARED_PAGES);
}

// The peak resident size. 0 once the task has released its memory, which before Linux 6.16 happens before
// sched_process_exit.
static __always_inline __u64 peak_pages_now(struct task_struct* task) {
  const struct mm_struct* mm = BPF_CORE_READ(task, mm);
  if (!mm) return 0;
  const __s64 now = resident_pages(mm);
  const __s64 peak = (__s64)BPF_CORE_READ(mm, hiwater_rss);
  return (__u64)(now > peak ? now : peak);
}

static __always_inline const struct mount* mount_of(const struct vfsmount* mount) {
  return (const struct mount*)((const char*)mount - bpf_core_field_offset(struct mount, mnt));
}

static __always_inline const struct file* file_of(const struct task_struct* task, __u32 descriptor) {
  const struct fdtable* table = task->files->fdt;
  const struct file* file = NULL;
  if (descriptor < table->max_fds) {
    bpf_probe_read_kernel(&file, sizeof(void*), BPF_CORE_READ(table, fd) + descriptor);
  }
  return file;
}

static __always_inline const struct path* path_of(const struct file* file) {
  return (const struct path*)((const char*)file + bpf_core_field_offset(struct file, f_path));
}

static __always_inline __u64 inode_with_device(const struct inode* inode) {
  return BPF_CORE_READ(inode, i_ino) ^ (__u64)BPF_CORE_READ(inode, i_sb, s_dev) << 32;
}

static __always_inline bool is_pipe(const struct file* file) {
  return (BPF_CORE_READ(file, f_inode, i_mode) & S_IFMT) == S_IFIFO;
}

static __always_inline __s64 modified_ns(const struct inode* inode) {
  const struct inode___before_6_11* old = (const void*)inode;
  const struct inode___before_6_7* older = (const void*)inode;
  __s64 time[2] = {};
  if (bpf_core_field_exists(inode->i_mtime_sec)) {
    time[0] = BPF_CORE_READ(inode, i_mtime_sec);
    time[1] = BPF_CORE_READ(inode, i_mtime_nsec);
  } else if (bpf_core_field_exists(old->__i_mtime)) {
    bpf_core_read(time, sizeof time, &old->__i_mtime);
  } else {
    bpf_core_read(time, sizeof time, &older->i_mtime);
  }
  return time[0] * 1000000000 + time[1];
}
