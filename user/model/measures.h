// What a recording measured. Analysis asks this, and never the name of a source or a level of detail.
#pragma once

#include <array>
#include <cstdint>
#include <initializer_list>
#include <string_view>

namespace ktrace::inline model {

enum class SourceKind : uint8_t { automatic, bpf, ptrace, connector, proc };
inline constexpr auto kSourceNames =
    std::to_array<std::string_view>({"auto", "bpf", "ptrace", "connector", "proc"});

constexpr std::string_view name_of(SourceKind kind) { return kSourceNames.at(static_cast<size_t>(kind)); }

// The levels of --detail. They have no order: measures_of says what each gives.
enum class Detail : uint8_t { process, sampled, light, lookups, count, full };
inline constexpr auto kDetailNames =
    std::to_array<std::string_view>({"process", "sampled", "light", "lookups", "count", "full"});

constexpr std::string_view name_of(Detail detail) { return kDetailNames.at(static_cast<size_t>(detail)); }

// Recordings store these numbers, so none may change or be reused.
enum class Measure : uint8_t {
  every_process = 0,  // No process is too short to be seen.
  every_command = 1,  // Each program's arguments are read as it starts.
  lookup_counts = 2,  // Calls of the stat, open, access and readlink families.
  call_counts = 3,    // Every system call.
  call_times = 4,     // Each call's seconds, and so each lookup's.
  cause_samples = 5,  // Seconds by cause, estimated from a clock.
  search_dirs = 6,    // Failed lookups by directory.
  all_paths = 7,      // Every path that is looked up, with its hits.
  queue_time = 8,
  call_estimates = 9,  // Every system call, but only in windows of time; see estimates.h.
  job_tree = 10,       // Which builder started each job, and under which job each builder ran.
  files = 11,          // What each recipe read, executed and wrote, and why it ran.
  mappings = 12,       // Samples of where faults happened.
  memory = 13,         // What the processes held, over time.
  oom_kills = 14,
};

class Measures {
 public:
  constexpr Measures() = default;
  constexpr Measures(std::initializer_list<Measure> measures) {
    for (const Measure measure : measures) add(measure);
  }

  static constexpr Measures from_bits(int64_t bits) {
    Measures measures;
    measures.bits_ = static_cast<uint64_t>(bits);
    return measures;
  }
  [[nodiscard]] constexpr int64_t bits() const { return static_cast<int64_t>(bits_); }

  [[nodiscard]] constexpr bool has(Measure measure) const { return (bits_ & bit(measure)) != 0; }
  [[nodiscard]] constexpr bool has_seconds_by_cause() const {
    return has(Measure::call_times) || has(Measure::cause_samples);
  }

  constexpr void add(Measure measure) { bits_ |= bit(measure); }
  constexpr void remove(Measure measure) { bits_ &= ~bit(measure); }

  bool operator==(const Measures&) const = default;

 private:
  static constexpr uint64_t bit(Measure measure) { return uint64_t{1} << static_cast<unsigned>(measure); }

  uint64_t bits_ = 0;
};

// Lookups are counted and other calls are not, so a source needs to hook only the lookups.
constexpr bool counts_only_lookups(Measures measures) {
  return measures.has(Measure::lookup_counts) && !measures.has(Measure::call_counts);
}

// What a level asks a source for.
Measures measures_of(Detail detail);

// The part of that which a source can give.
Measures measures_of(SourceKind source, Detail detail, bool all_paths);

}  // namespace ktrace::inline model
