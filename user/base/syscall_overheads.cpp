#include "base/syscall_overheads.h"

#include <linux/audit.h>
#include <linux/netlink.h>
#include <sys/socket.h>

#include <cerrno>

#include "base/files.h"
#include "base/text.h"

namespace ktrace::inline base {

std::optional<bool> page_tables_are_isolated() {
  const auto flags = line_after("/proc/cpuinfo", "flags");
  return flags ? std::optional(has_word(*flags, "pti")) : std::nullopt;
}

// The kernel answers with one message for each rule.
std::optional<int64_t> count_syscall_audit_rules() {
  const Fd netlink(socket(AF_NETLINK, SOCK_RAW | SOCK_CLOEXEC, NETLINK_AUDIT));
  if (!netlink && errno == EPROTONOSUPPORT) return 0;
  const timeval timeout{2, 0};
  setsockopt(netlink.get(), SOL_SOCKET, SO_RCVTIMEO, &timeout, sizeof timeout);
  const nlmsghdr request{sizeof request, AUDIT_LIST_RULES, NLM_F_REQUEST, 1, 0};
  send(netlink.get(), &request, sizeof request, 0);
  int64_t rules = 0;
  struct {
    nlmsghdr header;
    uint32_t list, action;  // How a struct audit_rule_data starts.
  } answer{};
  while (recv(netlink.get(), &answer, sizeof answer, 0) > 0 && answer.header.nlmsg_type == AUDIT_LIST_RULES)
    rules += (answer.list & ~unsigned{AUDIT_FILTER_PREPEND}) == AUDIT_FILTER_EXIT ? 1 : 0;
  return answer.header.nlmsg_type == NLMSG_DONE ? std::optional(rules) : std::nullopt;
}

}  // namespace ktrace::inline base
