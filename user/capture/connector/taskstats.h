// Listens for the totals that the kernel sends for each thread that exits.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <string>
#include <unordered_map>

#include "model/counters.h"

struct nl_sock;

namespace ktrace {

struct ExitTotals {
  pid_t thread = 0;
  std::string comm;
  Counters counters;
};

// Reads a `struct taskstats` of any version from 8 on.
std::optional<ExitTotals> parse_taskstats(std::string_view bytes);

class Taskstats {
 public:
  // Throws if the kernel refuses.
  Taskstats();
  ~Taskstats();
  Taskstats(const Taskstats&) = delete;
  Taskstats& operator=(const Taskstats&) = delete;

  // Call for each exit on the host. The kernel sends the totals before it tells the connector.
  std::optional<ExitTotals> take(pid_t thread);

  [[nodiscard]] bool overflowed() const { return overflowed_; }

 private:
  int send_cpus(int attribute);
  void receive();

  std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket_;
  int family_ = 0;
  std::string cpus_;
  std::unordered_map<pid_t, ExitTotals> waiting_;
  bool overflowed_ = false;
};

}  // namespace ktrace
