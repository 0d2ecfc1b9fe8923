#include "capture/connector/subscription.h"

#include <linux/connector.h>
#include <linux/netlink.h>
#include <sys/socket.h>

#include <array>
#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "capture/connector/cn_proc.h"

namespace ktrace::capture {
namespace {

constexpr size_t kHeaderBytes = NLMSG_HDRLEN + sizeof(cn_msg);
constexpr const char* kKernelFix = "use a kernel with CONFIG_CONNECTOR=y and CONFIG_PROC_EVENTS=y";
constexpr const char* kNamespaceFix = "run ktrace as root, outside any user, pid or network namespace";

// The kernel's headers moved these between scopes in 6.6.
enum What : uint32_t { kAcknowledgement = 0, kFork = 1, kExec = 2, kExit = 0x80000000 };

bool ask(const Fd& socket, proc_cn_mcast_op operation, uint32_t token) {
  std::array<char, kHeaderBytes + sizeof operation> request{};
  const nlmsghdr outer{request.size(), NLMSG_DONE, 0, 0, 0};
  cn_msg inner{};
  inner.id = {CN_IDX_PROC, CN_VAL_PROC};
  inner.ack = token;
  inner.len = sizeof operation;
  std::memcpy(request.data(), &outer, sizeof outer);
  std::memcpy(request.data() + NLMSG_HDRLEN, &inner, sizeof inner);
  std::memcpy(request.data() + kHeaderBytes, &operation, sizeof operation);
  return send(socket.get(), request.data(), request.size(), 0) >= 0;
}

}  // namespace

std::optional<ProcEvent> parse_proc_event(std::string_view datagram) {
  cn_msg header{};
  proc_event raw{};
  if (datagram.size() < kHeaderBytes + sizeof raw) return std::nullopt;
  std::memcpy(&header, datagram.data() + NLMSG_HDRLEN, sizeof header);
  std::memcpy(&raw, datagram.data() + kHeaderBytes, sizeof raw);
  if (header.id.idx != CN_IDX_PROC || header.id.val != CN_VAL_PROC) return std::nullopt;
  ProcEvent event{.time = Nanos(raw.timestamp_ns), .cpu = raw.cpu, .sequence = header.seq};
  const auto& data = raw.event_data;
  uint32_t what = 0;
  std::memcpy(&what, &raw.what, sizeof what);
  const auto about = [&](ProcEvent::Kind kind, pid_t thread, pid_t process) {
    event.kind = kind;
    event.thread = thread;
    event.process = process;
  };
  if (what == kAcknowledgement) {
    event.kind = ProcEvent::Kind::acknowledgement;
    event.status = static_cast<int>(data.ack.err);
    event.token = header.ack;
  } else if (what == kFork) {
    about(ProcEvent::Kind::fork, data.fork.child_pid, data.fork.child_tgid);
    event.parent = data.fork.parent_tgid;
  } else if (what == kExec) {
    about(ProcEvent::Kind::exec, data.exec.process_pid, data.exec.process_tgid);
  } else if (what == kExit) {
    about(ProcEvent::Kind::exit, data.exit.process_pid, data.exit.process_tgid);
    event.status = static_cast<int>(data.exit.exit_code);
  }
  return event;
}

void GapCounter::see(const ProcEvent& event) {
  uint32_t& expected = expected_.try_emplace(event.cpu, event.sequence).first->second;
  missing_ += std::max(static_cast<int32_t>(event.sequence - expected), 0);
  expected = event.sequence + 1;
}

void enlarge_receive_buffer(int socket) {
  const int bytes = 8 << 20;
  if (setsockopt(socket, SOL_SOCKET, SO_RCVBUFFORCE, &bytes, sizeof bytes) != 0)
    setsockopt(socket, SOL_SOCKET, SO_RCVBUF, &bytes, sizeof bytes);
}

Subscription::Subscription()
    : socket_(socket(AF_NETLINK, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, NETLINK_CONNECTOR)) {
  if (!socket_) throw system_error("cannot open the proc connector", errno, kKernelFix);
  enlarge_receive_buffer(socket_.get());
  const sockaddr_nl address{AF_NETLINK, 0, 0, CN_IDX_PROC};
  const auto token = static_cast<uint32_t>(monotonic_now().count());
  if (bind(socket_.get(), reinterpret_cast<const sockaddr*>(&address), sizeof address) != 0 ||
      !ask(socket_, PROC_CN_MCAST_LISTEN, token)) {
    throw system_error("cannot subscribe to the proc connector", errno, kNamespaceFix);
  }
  // The kernel answers before `send` returns, if it answers at all.
  while (const auto event = receive()) {
    if (event->kind != ProcEvent::Kind::acknowledgement || event->token != token + 1) continue;
    if (event->status == 0) return;
    throw system_error("cannot subscribe to the proc connector", event->status, kNamespaceFix);
  }
  throw Error("the kernel ignored the subscription to the proc connector",
              std::string(kNamespaceFix) + ", and " + kKernelFix);
}

// Before 6.6, closing the socket leaves the kernel sending.
Subscription::~Subscription() { ask(socket_, PROC_CN_MCAST_IGNORE, 0); }

std::optional<ProcEvent> Subscription::receive() {
  for (;;) {
    std::array<char, 256> datagram{};
    sockaddr_nl sender{};
    socklen_t size = sizeof sender;
    const ssize_t length = recvfrom(socket_.get(), datagram.data(), datagram.size(), 0,
                                    reinterpret_cast<sockaddr*>(&sender), &size);
    if (length < 0 && errno != ENOBUFS) return std::nullopt;
    overflows_ += length < 0 ? 1 : 0;
    if (length < 0 || sender.nl_pid != 0) continue;
    if (const auto event = parse_proc_event({datagram.data(), static_cast<size_t>(length)})) {
      gaps_.see(*event);
      return event;
    }
  }
}

}  // namespace ktrace::capture
