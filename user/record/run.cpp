#include "record/run.h"

#include <fmt/format.h>
#include <sched.h>
#include <sys/sysinfo.h>
#include <sys/utsname.h>

#include <filesystem>
#include <random>

#include "base/cgroups.h"
#include "base/files.h"
#include "base/path.h"
#include "base/text.h"

namespace ktrace::record {
namespace {

// The cores that a cgroup's quota allows, rounded up. "max" and -1 mean no limit.
int within_quota(int cores, const std::string& quota_and_period) {
  const auto words = split_shell_line(quota_and_period);
  const auto quota = words.size() == 2 ? parse_number(words[0]) : std::nullopt;
  const uint64_t period = quota ? parse_number(words[1]).value_or(0) : 0;
  if (!quota || period == 0) return cores;
  return static_cast<int>(std::min((*quota + period - 1) / period, static_cast<uint64_t>(cores)));
}

int usable_cores() {
  cpu_set_t allowed{};
  int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0 ? CPU_COUNT(&allowed) : get_nprocs();
  const auto text = [](const std::string& path) { return read_file(path).value_or(""); };
  for (const std::string& folder : own_cgroups(kCgroupV2))
    cores = within_quota(cores, text(folder + "/cpu.max"));
  for (const std::string& folder : own_cgroups("cpu"))
    cores = within_quota(cores, text(folder + "/cpu.cfs_quota_us") + text(folder + "/cpu.cfs_period_us"));
  return cores;
}

// The host's memory, or the limit of ktrace's cgroup if that is less.
int64_t usable_memory() {
  auto bytes = static_cast<uint64_t>(get_phys_pages()) * static_cast<uint64_t>(sysconf(_SC_PAGESIZE));
  for (const auto& [hierarchy, file] :
       {std::pair{kCgroupV2, "/memory.max"}, {"memory", "/memory.limit_in_bytes"}}) {
    for (const std::string& folder : own_cgroups(hierarchy))
      bytes = std::min(bytes, parse_number(line_after(folder + file, "").value_or("")).value_or(bytes));
  }
  return static_cast<int64_t>(bytes);
}

}  // namespace

std::vector<std::string> mask_own_command(const std::vector<std::string>& command, const std::string& cwd,
                                          attribute::Masker& masker) {
  Executed executed;
  executed.argv = command;
  for (char** entry = environ; *entry != nullptr; ++entry) executed.variables.emplace_back(*entry);
  return masker.mask_command(std::string(base_name(command.at(0))), executed, cwd);
}

Run describe_run(const std::vector<std::string>& command, SourceKind source, const CaptureOptions& capture,
                 attribute::Masker& masker) {
  utsname system{};
  uname(&system);
  std::error_code ignored;
  Run run;
  run.host = system.nodename;
  run.kernel = system.release;
  run.id = new_run_id();
  run.start = calendar_now();
  run.source = source;
  run.detail = capture.detail;
  run.cwd = std::filesystem::current_path(ignored);
  run.command = mask_own_command(command, run.cwd, masker);
  masker.mask_name(run.cwd);
  track::cut_for_storing(run.command);
  run.rules_version = attribute::kRulesVersion;
  run.cores = usable_cores();
  run.memory_bytes = usable_memory();
  run.measured = measures_of(source, capture.detail, capture.all_paths);
  return run;
}

std::string new_run_id() {
  std::random_device random;
  return fmt::format("{:08x}{:08x}", random(), random());
}

void add_command_outcome(Run& run, attribute::Attributor& attributor) {
  // If the command's own end was lost, its status still shows that it failed.
  if (const int status = run.wait_status.value_or(0); status != 0) {
    run.failure =
        attributor.failure().value_or(Failure{"", run.cwd, run.cwd, run.command, status, std::nullopt});
  }
  const track::Tracker& tracker = attributor.tracker();
  if (run.measured.has(Measure::every_process) && tracker.programs() == 0) run.lost[Loss::command_unseen] = 1;
  if (tracker.live_processes() > 0)
    run.warnings.push_back({Warning::Kind::still_running, {static_cast<int64_t>(tracker.live_processes())}});
}

}  // namespace ktrace::record
