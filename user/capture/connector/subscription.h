// The netlink proc connector, which tells of every fork, exec and exit on the host.
#pragma once

#include <sys/types.h>

#include <cstdint>
#include <optional>
#include <string_view>
#include <unordered_map>

#include "base/clock.h"
#include "base/handle.h"

namespace ktrace::capture {

struct Notice {
  enum class Kind : uint8_t { other, acknowledgement, fork, exec, exit };
  Kind kind = Kind::other;
  Nanos time{};
  uint32_t cpu = 0, sequence = 0;
  pid_t thread = 0, process = 0, parent = 0;
  int status = 0;      // A wait status; in an acknowledgement, an errno.
  uint32_t token = 0;  // Of an acknowledgement: one more than that of the request.
};

std::optional<Notice> parse_notice(std::string_view datagram);

// Each CPU numbers its own messages.
class GapCounter {
 public:
  void see(const Notice& notice);
  [[nodiscard]] int64_t missing() const { return missing_; }

 private:
  std::unordered_map<uint32_t, uint32_t> expected_;
  int64_t missing_ = 0;
};

// Asks for as much room as we may have.
void enlarge_receive_buffer(int socket);

class Subscription {
 public:
  // Throws if the kernel refuses or ignores it.
  Subscription();
  ~Subscription();
  Subscription(const Subscription&) = delete;
  Subscription& operator=(const Subscription&) = delete;

  [[nodiscard]] int descriptor() const { return socket_.get(); }

  // Nothing if none is waiting.
  std::optional<Notice> receive();

  // Of the whole host's messages. An overflow shows as a gap only once that CPU sends again.
  [[nodiscard]] int64_t lost() const { return std::max(gaps_.missing(), overflows_); }

 private:
  Fd socket_;
  GapCounter gaps_;
  int64_t overflows_ = 0;
};

}  // namespace ktrace::capture
