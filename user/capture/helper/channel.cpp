#include "capture/helper/channel.h"

#include <poll.h>
#include <sys/socket.h>

#include <cerrno>
#include <cstring>
#include <sstream>

#include "base/error.h"
#include "capture/serialization.h"

namespace ktrace::capture {

KTRACE_MEMBERS(Ready, uprobes_refused)
KTRACE_MEMBERS(HelperError, cause, fix, kind)
KTRACE_MEMBERS(Batch, events, health, last)
KTRACE_MEMBERS(CountAllCalls, wanted)

template <typename Archive>
void serialize(Archive& /*archive*/, Finish& /*it*/) {}

namespace {

using Length = uint32_t;

Error helper_ended() { return Error("ktrace's helper process has ended"); }

}  // namespace

void Channel::send(const Message& message) {
  std::ostringstream stream(std::string(sizeof(Length), '\0'), std::ios::ate);
  cereal::BinaryOutputArchive{stream}(message);
  std::string bytes = std::move(stream).str();
  const auto length = static_cast<Length>(bytes.size() - sizeof(Length));
  std::memcpy(bytes.data(), &length, sizeof length);
  for (std::string_view rest = bytes; !rest.empty();) {
    const ssize_t sent = ::send(socket_.get(), rest.data(), rest.size(), MSG_NOSIGNAL);
    if (sent < 0 && errno != EINTR) throw helper_ended();
    if (sent > 0) rest.remove_prefix(static_cast<size_t>(sent));
  }
}

// This reads no further than the message's end, so the descriptor stays readable while another is waiting.
std::optional<Message> Channel::receive(std::chrono::milliseconds timeout) {
  for (;;) {
    Length length = 0;
    if (partial_.size() >= sizeof length) std::memcpy(&length, partial_.data(), sizeof length);
    const size_t missing = sizeof length + length - partial_.size();
    if (missing == 0) break;
    pollfd readable{socket_.get(), POLLIN, 0};
    if (poll(&readable, 1, static_cast<int>(timeout.count())) == 0) return std::nullopt;
    std::array<char, 64 << 10> block;
    const ssize_t got = recv(socket_.get(), block.data(), std::min(missing, block.size()), MSG_DONTWAIT);
    if (got == 0 || (got < 0 && errno != EINTR && errno != EAGAIN)) throw helper_ended();
    if (got > 0) partial_.append(block.data(), static_cast<size_t>(got));
  }
  std::istringstream stream(std::exchange(partial_, {}));
  stream.ignore(sizeof(Length));
  Message message;
  cereal::BinaryInputArchive{stream}(message);
  return message;
}

}  // namespace ktrace::capture
