#include "capture/connector/taskstats.h"

#include <linux/taskstats.h>
#include <netlink/genl/ctrl.h>
#include <netlink/genl/genl.h>

#include <cerrno>
#include <cstring>

#include "base/error.h"
#include "base/files.h"
#include "capture/connector/subscription.h"

namespace ktrace::capture {
namespace {

// Totals are left waiting only when their exit event was lost.
constexpr size_t kMaxWaiting = 20000;

// Version 15, and no other, has six more words among the delays that come first, after the CPU's own.
constexpr size_t kUnmovedBytes = offsetof(taskstats, cpu_delay_total) + sizeof(taskstats::cpu_delay_total);
constexpr size_t kMovedIn15 = 6 * sizeof(__u64);
constexpr size_t kOwnShift = TASKSTATS_VERSION == 15 ? kMovedIn15 : 0;
constexpr size_t kFirstByte = offsetof(taskstats, cpu_run_real_total);
constexpr size_t kWantedBytes = offsetof(taskstats, read_syscalls) - kFirstByte;

}  // namespace

std::optional<ExitTotals> parse_taskstats(std::string_view bytes) {
  taskstats stats{};
  if (bytes.size() < sizeof stats.version) return std::nullopt;
  std::memcpy(&stats.version, bytes.data(), sizeof stats.version);
  const size_t first = kFirstByte - kOwnShift + (stats.version == 15 ? kMovedIn15 : 0);
  if (stats.version < 8 || bytes.size() < first + kWantedBytes) return std::nullopt;
  std::memcpy(&stats, bytes.data(), kUnmovedBytes);
  std::memcpy(reinterpret_cast<char*>(&stats) + kFirstByte, bytes.data() + first, kWantedBytes);

  ExitTotals totals{
      static_cast<pid_t>(stats.ac_pid), {stats.ac_comm, strnlen(stats.ac_comm, TS_COMM_LEN)}, {}};
  const auto add = [&](Counter counter, __u64 amount) {
    totals.counters.add(counter, static_cast<int64_t>(std::min<__u64>(amount, INT64_MAX)));
  };
  add(Counter::user_tick_ns, stats.ac_utime * 1000);
  add(Counter::system_tick_ns, stats.ac_stime * 1000);
  // Without CONFIG_TASK_DELAY_ACCT there are only the ticks.
  add(Counter::run_ns, stats.cpu_run_virtual_total != 0 ? stats.cpu_run_virtual_total
                                                        : (stats.ac_utime + stats.ac_stime) * 1000);
  if (stats.cpu_count != 0) add(Counter::queue_ns, stats.cpu_delay_total);
  add(Counter::minor_faults, stats.ac_minflt);
  add(Counter::major_faults, stats.ac_majflt);
  // Without CONFIG_TASK_XACCT these are all 0.
  if (stats.hiwater_rss != 0 || stats.hiwater_vm != 0) {
    add(Counter::max_rss_bytes, stats.hiwater_rss * 1024);
    add(Counter::read_bytes, stats.read_char);
    add(Counter::written_bytes, stats.write_char);
  }
  return totals;
}

std::optional<ExitTotals> parse_taskstats_message(std::span<char> datagram, int family) {
  auto* message = reinterpret_cast<nlmsghdr*>(datagram.data());
  if (nlmsg_ok(message, static_cast<int>(datagram.size())) == 0 || message->nlmsg_type != family ||
      nlmsg_valid_hdr(message, GENL_HDRLEN) == 0)
    return std::nullopt;
  const nlattr* group = nlmsg_find_attr(message, GENL_HDRLEN, TASKSTATS_TYPE_AGGR_PID);
  const nlattr* stats =
      group != nullptr ? nla_find(static_cast<nlattr*>(nla_data(group)), nla_len(group), TASKSTATS_TYPE_STATS)
                       : nullptr;
  if (stats == nullptr) return std::nullopt;
  return parse_taskstats({static_cast<char*>(nla_data(stats)), static_cast<size_t>(nla_len(stats))});
}

TaskstatsSocket::TaskstatsSocket() : socket_(nl_socket_alloc(), nl_socket_free) {
  if (socket_ && genl_connect(socket_.get()) == 0)
    family_ = genl_ctrl_resolve(socket_.get(), TASKSTATS_GENL_NAME);
  if (family_ <= 0) {
    throw Error("there is no taskstats here",
                "use a kernel with CONFIG_TASKSTATS=y, outside any network namespace");
  }
  // Exits may be reported before a request is acknowledged.
  nl_socket_disable_seq_check(socket_.get());
}

int TaskstatsSocket::send(int attribute, std::string_view value, bool acknowledged) {
  (acknowledged ? nl_socket_enable_auto_ack : nl_socket_disable_auto_ack)(socket_.get());
  const Handle<nl_msg, nlmsg_free> request(nlmsg_alloc());
  if (!request ||
      genlmsg_put(request.get(), NL_AUTO_PORT, NL_AUTO_SEQ, family_, 0, 0, TASKSTATS_CMD_GET,
                  TASKSTATS_GENL_VERSION) == nullptr ||
      nla_put(request.get(), attribute, static_cast<int>(value.size()), value.data()) != 0) {
    return -NLE_NOMEM;
  }
  return nl_send_auto(socket_.get(), request.get());
}

bool TaskstatsSocket::receive(std::optional<ExitTotals>& totals) {
  totals.reset();
  alignas(nlmsghdr) std::array<char, 8192> datagram;
  const ssize_t length =
      recv(nl_socket_get_fd(socket_.get()), datagram.data(), datagram.size(), MSG_DONTWAIT);
  if (length < 0) return false;
  totals = parse_taskstats_message({datagram.data(), static_cast<size_t>(length)}, family_);
  return true;
}

// The kernel answers before `send` returns.
std::optional<ExitTotals> TaskstatsSocket::ask(pid_t thread) {
  std::optional<ExitTotals> totals;
  if (send(TASKSTATS_CMD_ATTR_PID, {reinterpret_cast<const char*>(&thread), sizeof thread}, false) >= 0)
    receive(totals);
  return totals;
}

Taskstats::Taskstats() {
  enlarge_receive_buffer(descriptor());
  cpus_ = read_file("/sys/devices/system/cpu/possible")
              .value_or("0-" + std::to_string(sysconf(_SC_NPROCESSORS_CONF) - 1));
  std::erase(cpus_, '\n');
  int error = send_cpus(TASKSTATS_CMD_ATTR_REGISTER_CPUMASK);
  if (error >= 0) error = nl_wait_for_ack(netlink_.socket());
  if (error < 0) {
    throw Error(std::string("cannot listen to taskstats: ") + nl_geterror(error),
                "run ktrace as root or with CAP_NET_ADMIN, outside any user or pid namespace");
  }
}

Taskstats::~Taskstats() { send_cpus(TASKSTATS_CMD_ATTR_DEREGISTER_CPUMASK); }

int Taskstats::descriptor() const { return nl_socket_get_fd(netlink_.socket()); }

int Taskstats::send_cpus(int attribute) {
  return netlink_.send(attribute, {cpus_.c_str(), cpus_.size() + 1}, true);
}

void Taskstats::receive() {
  if (waiting_.size() > kMaxWaiting) {
    waiting_.clear();
    overflowed_ = true;
  }
  for (std::optional<ExitTotals> totals;;) {
    if (!netlink_.receive(totals)) {
      if (errno != ENOBUFS) return;
      overflowed_ = true;
    }
    if (!totals) continue;
    // A thread that execs takes the id of a leader whose totals may still be here.
    ExitTotals& known = waiting_[totals->thread];
    totals->counters += known.counters;
    known = std::move(*totals);
  }
}

std::unordered_map<pid_t, ExitTotals> Taskstats::take_all() {
  receive();
  return std::exchange(waiting_, {});
}

std::optional<ExitTotals> Taskstats::take(pid_t thread) {
  if (!waiting_.contains(thread)) receive();
  auto found = waiting_.extract(thread);
  return found ? std::optional(std::move(found.mapped())) : std::nullopt;
}

}  // namespace ktrace::capture
