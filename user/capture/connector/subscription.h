// A subscription to the netlink proc connector, which reports every fork, exec and exit on the host.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "base/clock.h"
#include "base/handle.h"

namespace ktrace::capture {

struct ProcEvent {
  enum class Kind : uint8_t { other, acknowledgement, fork, exec, exit };
  Kind kind = Kind::other;
  Nanos time{};
  uint32_t cpu = 0, sequence = 0;
  pid_t thread = 0, process = 0, parent = 0;
  int status = 0;      // A wait status; in an acknowledgement, an errno.
  uint32_t token = 0;  // In an acknowledgement: the request's token plus one.
};

std::optional<ProcEvent> parse_proc_event(std::string_view datagram);

// Counts lost messages by the gaps in their sequence numbers, which each CPU keeps separately.
class GapCounter {
 public:
  void see(const ProcEvent& event);
  [[nodiscard]] int64_t missing() const { return missing_; }

 private:
  std::unordered_map<uint32_t, uint32_t> expected_;
  int64_t missing_ = 0;
};

// Enlarges a socket's receive buffer as far as this process is allowed to.
void enlarge_receive_buffer(int socket);

class Subscription {
 public:
  // Throws if the kernel refuses or ignores the subscription.
  Subscription();
  ~Subscription();
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;

  [[nodiscard]] int descriptor() const { return socket_.get(); }

  // Returns nothing if no event is waiting.
  std::optional<ProcEvent> receive();

  // Counts lost messages about any process on the host. An overflow shows as a gap only once that CPU sends
  // again.
  [[nodiscard]] int64_t lost() const { return std::max(gaps_.missing(), overflows_); }

 private:
  Fd socket_;
  GapCounter gaps_;
  int64_t overflows_ = 0;
};

}  // namespace ktrace::capture
