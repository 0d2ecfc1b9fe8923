// The kernel types that bpf/ reads, cut down to the members it uses. CO-RE finds each member by
// name at load time, so order and omissions do not matter. A name with a ___suffix is another
// kernel version's shape of the same type.
#pragma once

typedef signed char __s8;
typedef unsigned char __u8;
typedef short __s16;
typedef unsigned short __u16;
typedef int __s32;
typedef unsigned int __u32;
typedef long long __s64;
typedef unsigned long long __u64;
typedef __u16 __be16;
typedef __u32 __be32;
typedef __u32 __wsum;
typedef _Bool bool;
enum { false = 0, true = 1 };

enum bpf_map_type {
  BPF_MAP_TYPE_ARRAY = 2,
  BPF_MAP_TYPE_PERCPU_ARRAY = 6,
  BPF_MAP_TYPE_RINGBUF = 27,
  BPF_MAP_TYPE_TASK_STORAGE = 29,
};
enum { BPF_F_NO_PREALLOC = 1, BPF_LOCAL_STORAGE_GET_F_CREATE = 1 };
enum { BPF_RB_NO_WAKEUP = 1, BPF_RB_FORCE_WAKEUP = 2, BPF_RB_AVAIL_DATA = 0 };

#pragma clang attribute push(__attribute__((preserve_access_index)), apply_to = record)

#ifdef __TARGET_ARCH_arm64
struct pt_regs {
  __u64 regs[31], sp, pc, orig_x0;
  __s32 syscallno;
};

struct thread_info {
  unsigned long flags;
};
#else
struct pt_regs {
  unsigned long ax, bx, cx, dx, si, di, r8, r10, ip, sp, orig_ax;
};

struct thread_info {
  __u32 status;
};
#endif

struct qstr {
  __u32 hash;
  const unsigned char* name;
};

struct dentry {
  struct dentry* d_parent;
  struct qstr d_name;
};

struct vfsmount {
  struct dentry* mnt_root;
};

struct mount {
  struct mount* mnt_parent;
  struct dentry* mnt_mountpoint;
  struct vfsmount mnt;
};

struct path {
  struct vfsmount* mnt;
  struct dentry* dentry;
};

struct fs_struct {
  struct path root, pwd;
};

struct super_block {
  __u32 s_dev;
};

struct timespec64 {
  __s64 tv_sec;
  long tv_nsec;
};

struct inode {
  unsigned short i_mode;
  struct super_block* i_sb;
  unsigned long i_ino;
  unsigned int i_nlink;
  __s64 i_size;
  __s64 i_mtime_sec;
  __u32 i_mtime_nsec;
};

struct inode___before_6_11 {
  struct timespec64 __i_mtime;
};

struct inode___before_6_7 {
  struct timespec64 i_mtime;
};

struct file {
  struct path f_path;
  struct inode* f_inode;
  unsigned int f_mode;
};

struct fdtable {
  unsigned int max_fds;
  struct file** fd;
};

struct files_struct {
  struct fdtable* fdt;
};

struct percpu_counter {
  __s64 count;
};

struct maple_tree {
  void* ma_root;
};

struct mm_struct;

struct vm_area_struct {
  unsigned long vm_start, vm_end;
  struct mm_struct* vm_mm;
  struct file* vm_file;
};

struct mm_struct {
  struct maple_tree mm_mt;
  struct {
    __s64 counter;
  } pgtables_bytes;
  unsigned long start_brk, brk, start_stack;
  unsigned long hiwater_rss;
  unsigned long start_code, end_code, arg_start, arg_end, env_start, env_end;
  struct percpu_counter rss_stat[4];
  struct file* exe_file;
};

// Its member's type has no name here: for a named type that the kernel lacks, libbpf would search the
// modules, which CAP_BPF may not do.
struct mm_struct___before_6_2 {
  struct {
    long count[4];
  } rss_stat;
};

struct pid_namespace;

struct upid {
  int nr;
  struct pid_namespace* ns;
};

struct pid {
  unsigned int level;
  struct upid numbers[1];
};

struct signal_struct {
  int group_exit_code;
  unsigned int flags;
  unsigned long maxrss;
  struct mm_struct* oom_mm;
};

struct sched_entity {
  __u64 sum_exec_runtime;
};

struct kernfs_node {
  const char* name;
  __u64 id;
};

struct cgroup_subsys_state {
  struct cgroup* cgroup;
  struct cgroup_subsys_state* parent;
};

struct cgroup {
  struct cgroup_subsys_state self;
  struct kernfs_node* kn;
};

struct css_set {
  struct cgroup* dfl_cgrp;
};

struct cred {
  struct {
    __u32 val;
  } uid, gid, euid, egid;
};

struct sigaction {
  void* sa_handler;
};

struct k_sigaction {
  struct sigaction sa;
};

struct completion;

struct task_struct {
  struct thread_info thread_info;
  unsigned int __state;
  unsigned int flags;
  struct sched_entity se;
  struct mm_struct* mm;
  int exit_code;
  unsigned long jobctl;
  int pid, tgid;
  struct task_struct *real_parent, *group_leader;
  struct pid* thread_pid;
  __u64 utime, stime;
  unsigned long min_flt, maj_flt;
  struct completion* vfork_done;
  const struct cred* real_cred;
  struct css_set* cgroups;
  char comm[16];
  struct fs_struct* fs;
  struct files_struct* files;
  struct signal_struct* signal;
};

struct linux_binprm {
  unsigned int have_execfd : 1;
  const char *filename, *interp;
  unsigned int interp_flags;
};

struct seq_file;

struct bpf_iter_meta {
  struct seq_file* seq;
};

struct bpf_iter__task {
  struct bpf_iter_meta* meta;
  struct task_struct* task;
};

#pragma clang attribute pop
