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
#include "base/units.h"

namespace ktrace::record {
namespace {

// Rounded up. "max" and -1 are no limit.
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

}  // namespace

Run describe_run(const std::vector<std::string>& command, SourceKind source, const CaptureOptions& capture,
                 attribute::Arguments arguments) {
  utsname system{};
  uname(&system);
  std::error_code ignored;
  Run run;
  run.host = system.nodename;
  run.kernel = system.release;
  std::random_device random;
  run.id = fmt::format("{:08x}{:08x}", random(), random());
  run.start = calendar_now();
  run.source = source;
  run.detail = capture.detail;
  run.cwd = std::filesystem::current_path(ignored);
  attribute::Masker masker(mask_options(arguments));
  Executed executed;
  executed.argv = command;
  for (char** entry = environ; *entry != nullptr; ++entry) executed.variables.emplace_back(*entry);
  run.command = masker.mask_command(std::string(base_name(command.at(0))), executed, run.cwd);
  masker.mask_name(run.cwd);
  track::cut_for_storing(run.command);
  run.rules_version = attribute::kRulesVersion;
  run.cores = usable_cores();
  run.measured = measures_of(source, capture.detail, capture.all_paths);
  return run;
}

attribute::MaskOptions mask_options(attribute::Arguments arguments) { return {arguments, is_cached_path}; }

attribute::BlameOptions blame_options(const CaptureOptions& capture, Mounts& mounts) {
  return {capture.detail == Detail::full, capture.all_paths, std::bind_front(&Mounts::find, &mounts)};
}

bool publish_live(attribute::Attributor& attributor, Spool& spool, bool last) {
  return spool.refresh(last, [&](bool after_loss) {
    if (after_loss) attributor.repeat();
    attributor.publish(last);
  });
}

void add_health(Run& run, Health health) {
  run.lost = std::move(health.lost);
  std::erase_if(run.lost, [](const auto& loss) { return loss.second == 0; });
  run.costs = health.costs;
  run.overhead = health.overhead;
  std::ranges::move(health.warnings, std::back_inserter(run.warnings));
}

void add_gaps(Run& run, attribute::Attributor& attributor) {
  const track::Tracker& tracker = attributor.tracker();
  for (const std::string& client : attributor.server_clients())
    run.warnings.push_back({Warning::Kind::server_client, {}, {client}});
  if (tracker.cut_commands() > 0)
    run.warnings.push_back({Warning::Kind::commands_cut, {tracker.cut_commands(), track::kStoredArgvBytes}});
  if (tracker.unknown_directories() > 0)
    run.warnings.push_back({Warning::Kind::directories_unknown, {tracker.unknown_directories()}});
  // BPF misses only a peak below an earlier one of the same process, and polling reads none.
  if (tracker.unread_peaks() > 0 && run.source != SourceKind::bpf && run.source != SourceKind::proc)
    run.warnings.push_back({Warning::Kind::peaks_unread, {tracker.unread_peaks()}});
}

void add_stolen_time(Run& run, const std::optional<capture::HostTime>& at_start) {
  constexpr double kLeastSeconds = 1, kLeastShare = 0.05;  // As the warning says.
  const auto now = at_start && run.measured.has_seconds_by_cause() ? capture::read_host_time() : std::nullopt;
  if (!now) return;
  const double stolen = now->stolen - at_start->stolen, busy = now->busy - at_start->busy;
  if (stolen >= kLeastSeconds && stolen > kLeastShare * busy)
    run.warnings.push_back({Warning::Kind::stolen_time});
}

}  // namespace ktrace::record
