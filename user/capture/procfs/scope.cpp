#include "capture/procfs/scope.h"

#include <unistd.h>

#include <filesystem>
#include <utility>

#include "base/files.h"
#include "base/text.h"
#include "capture/procfs/program.h"

namespace ktrace::capture {
namespace {

using enum Scope::Kind;

bool lies_under(std::string_view top, const std::string& cgroup) {
  return !cgroup.empty() && (top == "/" || (cgroup + "/").starts_with(std::string(top) + "/"));
}

}  // namespace

ScopeReader::ScopeReader(Scope scope) : scope_(std::move(scope)) {
  if (const auto stat = scope_.kind == tree ? read_stat(static_cast<pid_t>(scope_.id)) : std::nullopt)
    root_start_ticks_ = stat->start_ticks;
}

bool ScopeReader::holds(pid_t pid, const ProcStat& stat) const {
  if (stat.kernel_thread || pid == getpid()) return false;
  switch (scope_.kind) {
    case cgroup:
      return lies_under(scope_.cgroup, read_cgroup(pid));
    case tree:
      return std::cmp_equal(pid, scope_.id) && stat.start_ticks == root_start_ticks_;
    case user:
      return keyed_number(read_file(proc_path(pid, "status")).value_or(""), "Uid") ==
             static_cast<int64_t>(scope_.id);
    default:
      return true;
  }
}

bool ScopeReader::is_outside(pid_t pid) const {
  const std::string own = scope_.kind == cgroup ? read_cgroup(pid) : "";
  return pid == getpid() || (!own.empty() && !lies_under(scope_.cgroup, own));
}

void ScopeReader::search(const std::function<bool(pid_t)>& is_watched,
                         const std::function<void(pid_t, const ProcStat&)>& adopt_existing) {
  if (calls_++ % 10 != 0) return;
  std::vector<std::pair<pid_t, ProcStat>> untracked;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/proc", error), end; !error && entry != end;
       entry.increment(error)) {
    const auto pid = static_cast<pid_t>(parse_number(entry->path().filename().native()).value_or(0));
    auto stat = pid == 0 || is_watched(pid) ? std::nullopt : read_stat(pid);
    if (stat && !stat->exiting) untracked.emplace_back(pid, std::move(*stat));
  }
  std::ranges::stable_sort(untracked, {}, [](const auto& each) { return each.second.start_ticks; });
  for (const auto& [pid, stat] : untracked) {
    if (is_watched(stat.ppid) ? !is_outside(pid) : holds(pid, stat)) adopt_existing(pid, stat);
  }
}

std::optional<Layout> report_existing_process(const Event& found, const CaptureOptions& options,
                                              const EventSink& sink) {
  const auto stat = read_stat(found.pid);
  const auto program = stat ? read_program_if_stable(found.pid, *stat, options) : std::nullopt;
  sink(Event(found));
  sink({found.process, found.pid, found.time, ChangedDirectory{read_directory(found.pid, "cwd")}});
  sink({found.process, found.pid, found.time, program.value_or(Executed{})});
  return stat && program ? std::optional(stat->layout) : std::nullopt;
}

}  // namespace ktrace::capture
