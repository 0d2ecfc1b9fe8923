// Messages between ktrace and a helper process. Both are the same executable, so the format needs no version.
#pragma once

#include <optional>
#include <variant>

#include "base/error.h"
#include "base/handle.h"
#include "model/source.h"

namespace ktrace::capture {

// The helper is sent a WatchRequest and answers Ready or HelperError. Batches follow, until the one that
// answers Finish. CountAllCalls may be sent meanwhile, and has no answer.
struct Ready {
  std::string uprobes_refused;
};
struct HelperError {
  std::string cause, fix;
  ErrorKind kind = ErrorKind::other;
};
struct Batch {
  std::vector<Event> events;
  std::optional<SourceHealth> health;
  bool last = false;
};
struct CountAllCalls {
  bool wanted = false;
};
struct Finish {};

using Message = std::variant<WatchRequest, Ready, HelperError, Batch, CountAllCalls, Finish>;

class Channel {
 public:
  explicit Channel(Fd socket) : socket_(std::move(socket)) {}

  [[nodiscard]] int descriptor() const { return socket_.get(); }

  // Blocks while the socket is full. `send` and `receive` throw if the peer has gone.
  void send(const Message& message);
  // Returns nothing if the peer sends no data for `timeout`, even in the middle of a message.
  std::optional<Message> receive(std::chrono::milliseconds timeout);

 private:
  Fd socket_;
  std::string partial_;
};

}  // namespace ktrace::capture
