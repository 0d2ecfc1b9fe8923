#include "bench/conditions.h"

#include <sched.h>
#include <sys/utsname.h>
#include <cmath>

#include <array>
#include <filesystem>
#include <map>

#ifdef __x86_64__
#include <cpuid.h>
#endif

#include "base/files.h"
#include "base/mounts.h"
#include "base/safe_paths.h"
#include "base/syscall_overheads.h"
#include "base/text.h"
#include "bench/experiment.h"
#include "bench/scratch.h"
#include "capture/procfs/stat.h"

namespace ktrace::bench {
namespace {

constexpr std::string_view kEmulator = "TCGTCGTCGTCG";  // The CPUID signature of QEMU's software emulator.

std::string hypervisor() {
  std::array<unsigned, 4> words{};
#ifdef __x86_64__
  __cpuid(1, words[0], words[1], words[2], words[3]);
  if ((words[2] >> 31) == 0) return "none";
  __cpuid(0x40000000, words[0], words[1], words[2], words[3]);
#endif
  const std::string_view name(reinterpret_cast<const char*>(&words[1]), 3 * sizeof words[1]);
  return std::string(name.substr(0, name.find('\0')));
}

std::string cpu_model() {
  const std::string line = line_after("/proc/cpuinfo", "model name").value_or("");
  return line.substr(std::min(line.find_first_not_of("\t: "), line.size()));
}

// Lists the vulnerabilities that affect this CPU, each with the kernel's mitigation.
Value mitigations() {
  std::map<std::string, std::string> vulnerabilities;
  std::error_code error;
  for (std::filesystem::directory_iterator entry("/sys/devices/system/cpu/vulnerabilities", error), end;
       !error && entry != end; entry.increment(error))
    vulnerabilities[entry->path().filename()] = line_after(entry->path(), "").value_or("");
  std::vector<std::string> items;
  for (const auto& [vulnerability, state] : vulnerabilities) {
    if (state != "Not affected") items.push_back(fmt::format("{} ({})", vulnerability, state));
  }
  return vulnerabilities.empty() ? Value() : items.empty() ? "none needed" : join(items, ", ");
}

// The file lists all choices, with the active one in square brackets.
Value huge_page_setting(const std::string& file) {
  const std::string line = line_after("/sys/kernel/mm/transparent_hugepage/" + file, "").value_or("");
  const size_t open = line.find('[');
  return open == std::string::npos ? Value() : line.substr(open + 1, line.find(']') - open - 1);
}

cpu_set_t allowed_cpus() {
  cpu_set_t allowed{};
  or_throw(sched_getaffinity(0, sizeof allowed, &allowed), "learn which CPUs may be used");
  return allowed;
}

std::optional<int> other_cpu(int first) {
  const auto core = [](int cpu) {
    return read_file(fmt::format("/sys/devices/system/cpu/cpu{}/topology/thread_siblings_list", cpu));
  };
  const cpu_set_t allowed = allowed_cpus();
  std::optional<int> sibling;
  for (int step = 1; step < CPU_SETSIZE; ++step) {
    const int cpu = (first + step) % CPU_SETSIZE;
    if (!CPU_ISSET(static_cast<size_t>(cpu), &allowed)) continue;
    if (core(cpu) != core(first)) return cpu;
    sibling = cpu;
  }
  return sibling;
}

std::string default_dir() {
  for (const char* dir : std::to_array<const char*>({std::getenv("TMPDIR"), "/var/tmp"})) {
    std::error_code error;
    if (dir != nullptr && std::filesystem::is_directory(dir, error) && access(dir, W_OK | X_OK) == 0)
      return dir;
  }
  return "/tmp";
}

}  // namespace

BenchSettings choose_settings(bool quick, const std::string& dir) {
  capture::require_own_procfs();
  const std::string place = dir.empty() ? default_dir() : dir;
  refuse_untrusted_links(place);
  if (!dir.empty()) static_cast<void>(Scratch(dir).path());
  // Stay on the CPU that the scheduler chose, which is likely to be idle.
  const int cpu = or_throw(sched_getcpu(), "learn which CPU this is");
  return {quick, std::filesystem::weakly_canonical(place), cpu, other_cpu(cpu)};
}

Conditions read_conditions(const BenchSettings& settings) {
  utsname system{};
  uname(&system);
  double load = 0;
  const bool load_known = getloadavg(&load, 1) == 1;
  const cpu_set_t allowed = allowed_cpus();
  const std::string under = hypervisor();
  return {{"host", system.nodename},
          {"start", utc_text(calendar_now())},
          {"cpu", text_or_null(cpu_model())},
          {"cpus", int64_t{CPU_COUNT(&allowed)}},
          {"pinned_cpu", int64_t{settings.cpu}},
          {"hypervisor", text_or_null(under)},
          {"emulated", under.empty() ? Value() : Value(under == kEmulator)},
          {"kernel", system.release},
          {"pti", to_value(page_tables_are_isolated())},
          {"mitigations", mitigations()},
          {"audit_rules", to_value(count_syscall_audit_rules())},
          {"clocksource",
           to_value(line_after("/sys/devices/system/clocksource/clocksource0/current_clocksource", ""))},
          {"load", load_known ? Value(load) : Value()},
          {"dir", settings.dir},
          {"filesystem", text_or_null(Mounts().find(settings.dir).second)},
          {"thp", huge_page_setting("enabled")},
          {"thp_defrag", huge_page_setting("defrag")},
          {"quick", settings.quick}};
}

Value condition(const Conditions& conditions, std::string_view key) {
  const auto found = std::ranges::find(conditions, key, &Conditions::value_type::first);
  return found != conditions.end() ? found->second : Value();
}

Warnings condition_warnings(const Conditions& conditions, const Conditions& against) {
  Warnings all;
  for (const bool saved : {false, true}) {
    const Conditions& these = saved ? against : conditions;
    if (condition(these, "emulated") == Value(true)) all.push_back({Warning::Kind::emulated_cpu, {saved}});
    const auto load = as_number(condition(these, "load")), cpus = as_number(condition(these, "cpus"));
    if (load && cpus && *load > *cpus)
      all.push_back({Warning::Kind::loaded_host, {saved, std::lround(*load * 10)}});
  }
  if (condition(conditions, "filesystem") == Value("tmpfs")) all.push_back({Warning::Kind::disk_is_tmpfs});
  if (!against.empty() && condition(conditions, "quick") != condition(against, "quick"))
    all.push_back({Warning::Kind::only_one_quick});
  return all;
}

}  // namespace ktrace::bench
