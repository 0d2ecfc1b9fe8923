// A way to watch processes. This is the edge between the kernel and all that can be tested without it.
#pragma once

#include <sys/types.h>

#include <array>
#include <cstdint>
#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/events.h"
#include "model/facts.h"

namespace ktrace {

enum class Detail : uint8_t { process, sampled, lookups, count, full };
inline constexpr auto kDetailNames =
    std::to_array<std::string_view>({"process", "sampled", "lookups", "count", "full"});

constexpr bool sees_lookups(Detail detail) { return detail >= Detail::lookups; }
constexpr bool sees_all_calls(Detail detail) { return detail >= Detail::count; }

enum class Names : uint8_t { automatic, uprobe, fragment, infer };
inline constexpr auto kNamesNames = std::to_array<std::string_view>({"auto", "uprobe", "fragment", "infer"});

struct CaptureOptions {
  Detail detail = Detail::full;
  Names names = Names::automatic;
  std::vector<std::string> variables;  // The only ones that leave the source.
  bool all_paths = false;
};

struct Health {
  std::map<std::string, int64_t> lost;  // Events, by the reason.
  std::vector<std::string> warnings;
  Costs costs;
  std::optional<Nanos> overhead;
};

class Source {
 public:
  Source() = default;
  Source(const Source&) = delete;
  Source& operator=(const Source&) = delete;
  virtual ~Source() = default;

  // Traces `pid` from its next exec, and all that it starts.
  virtual void follow(pid_t pid) = 0;

  // Becomes readable when `drain` should not wait for its timer.
  [[nodiscard]] virtual int wake_descriptor() const = 0;

  // Passes on the events that are waiting. Never blocks.
  virtual void drain() = 0;

  // Passes on what the tasks that are still alive have used so far. No event follows.
  virtual void finish() = 0;

  [[nodiscard]] virtual Health health() const = 0;
};

}  // namespace ktrace
