#include "bench/resource_limits.h"

#include <fmt/format.h>
#include <sys/resource.h>
#include <sys/statvfs.h>
#include <sys/sysinfo.h>

#include <algorithm>

#include "base/cgroups.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/procfs/stat.h"

namespace ktrace::bench {
namespace {

constexpr size_t kUnlimited = SIZE_MAX;

// Returns nothing for "max", or for a missing file.
std::optional<size_t> number_in(const std::string& path, std::string_view key = "") {
  return parse_number(line_after(path, key).value_or(""));
}

size_t left_of(std::optional<size_t> limit, size_t used) {
  return limit ? *limit - std::min(*limit, used) : kUnlimited;
}

size_t soft_limit(auto resource) {
  rlimit limit{};
  return getrlimit(resource, &limit) == 0 ? limit.rlim_cur : kUnlimited;
}

size_t free_memory() {
  struct Files {
    std::string_view hierarchy;
    const char *limit, *usage, *cache;
  };
  const auto available = capture::keyed_number(read_file("/proc/meminfo").value_or(""), "MemAvailable");
  if (!available)
    throw Error("/proc/meminfo does not say how much memory is free", "mount -t proc proc /proc");
  size_t least = std::min(static_cast<size_t>(*available) * kKiB, soft_limit(RLIMIT_AS));
  for (const Files& files :
       {Files{kCgroupV2, "/memory.max", "/memory.current", "inactive_file "},
        Files{kCgroupV2, "/memory.high", "/memory.current", "inactive_file "},
        Files{"memory", "/memory.limit_in_bytes", "/memory.usage_in_bytes", "total_inactive_file "}}) {
    for (const std::string& cgroup : own_cgroups(files.hierarchy)) {
      const size_t used = left_of(number_in(cgroup + files.usage).value_or(0),
                                  number_in(cgroup + "/memory.stat", files.cache).value_or(0));
      least = std::min(least, left_of(number_in(cgroup + files.limit), used));
    }
  }
  return least;
}

size_t free_space(const std::string& dir) {
  struct statvfs status {};
  if (statvfs(dir.c_str(), &status) != 0)
    throw system_error("cannot use " + dir, errno, "choose a folder with --dir");
  return std::min(status.f_bavail * status.f_frsize, soft_limit(RLIMIT_FSIZE));
}

size_t free_processes() {
  // "0.10 0.20 0.30 RUNNING/TASKS LAST_PID"
  const std::string load = read_file("/proc/loadavg").value_or("");
  const std::string tail = load.substr(load.find('/') + 1);
  const size_t tasks = parse_number(tail.substr(0, tail.find(' '))).value_or(0);
  size_t least = std::min(left_of(number_in("/proc/sys/kernel/pid_max"), tasks),
                          left_of(number_in("/proc/sys/kernel/threads-max"), tasks));
  if (getuid() != 0) least = std::min(least, soft_limit(RLIMIT_NPROC));
  for (const std::string_view hierarchy : {kCgroupV2, std::string_view("pids")}) {
    for (const std::string& cgroup : own_cgroups(hierarchy))
      least = std::min(
          least, left_of(number_in(cgroup + "/pids.max"), number_in(cgroup + "/pids.current").value_or(0)));
  }
  return least;
}

void check(size_t wanted, size_t free, std::string (*spell)(int64_t), const std::string& what,
           const char* fix) {
  if (wanted <= free / 2) return;
  throw Error(fmt::format("it needs {} {}, which is over half of the {} that can be had",
                          spell(static_cast<int64_t>(wanted)), what, spell(static_cast<int64_t>(free))),
              fix);
}

}  // namespace

void require_resources(const Resources& needed, const std::string& dir) {
  if (needed.space > 0)
    check(needed.space, free_space(dir), human_bytes, "of space in " + dir, "choose a folder with --dir");
  if (needed.memory > 0)
    check(needed.memory, free_memory(), human_bytes, "of memory", "free some, or raise the limit");
  if (needed.processes > 0)
    check(needed.processes, free_processes(), human_count, "processes",
          "raise kernel.pid_max, pids.max or ulimit -u");
}

}  // namespace ktrace::bench
