// Listens for the totals that the kernel sends for each thread that exits.
#pragma once

#include <sys/types.h>

#include <memory>
#include <optional>
#include <span>
#include <string>
#include <unordered_map>

#include "model/counters.h"

struct nl_sock;

namespace ktrace::capture {

struct ExitTotals {
  pid_t thread = 0;
  std::string comm;
  Counters counters;
};

// Reads a `struct taskstats` of any version from 8 on.
std::optional<ExitTotals> parse_taskstats(std::string_view bytes);

// Finds a `struct taskstats` in a netlink message of `family`. The bytes must be aligned as an nlmsghdr is.
std::optional<ExitTotals> parse_taskstats_message(std::span<char> datagram, int family);

// A generic netlink socket for taskstats. The constructor throws if the kernel has no taskstats.
class TaskstatsSocket {
 public:
  TaskstatsSocket();

  [[nodiscard]] nl_sock* socket() const { return socket_.get(); }

  // Returns libnl's result.
  int send(int attribute, std::string_view value, bool acknowledged);

  // False if nothing was waiting; errno then says why.
  bool receive(std::optional<ExitTotals>& totals);

  // Requests the totals so far of a live thread. Do not use this on a socket that listens for exits.
  std::optional<ExitTotals> ask(pid_t thread);

 private:
  std::unique_ptr<nl_sock, void (*)(nl_sock*)> socket_;
  int family_ = 0;
};

class Taskstats {
 public:
  // Throws if the kernel refuses.
  Taskstats();
  ~Taskstats();
  Taskstats(const Taskstats&) = delete;
  Taskstats& operator=(const Taskstats&) = delete;

  [[nodiscard]] int descriptor() const;

  // Call for each exit on the host. The kernel sends the totals before it tells the connector.
  std::optional<ExitTotals> take(pid_t thread);

  // Takes all waiting totals, for a caller that does not use the connector.
  std::unordered_map<pid_t, ExitTotals> take_all();

  [[nodiscard]] bool overflowed() const { return overflowed_; }

 private:
  int send_cpus(int attribute);
  void receive();

  TaskstatsSocket netlink_;
  std::string cpus_;
  std::unordered_map<pid_t, ExitTotals> waiting_;
  bool overflowed_ = false;
};

}  // namespace ktrace::capture
