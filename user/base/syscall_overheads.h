// Host settings that make every system call more expensive. Each function returns nothing if it cannot tell.
#pragma once

#include <cstdint>
#include <optional>

namespace ktrace::inline base {

std::optional<bool> page_tables_are_isolated();

// The kernel lists audit rules only for root, outside any container.
std::optional<int64_t> count_syscall_audit_rules();

}  // namespace ktrace::inline base
