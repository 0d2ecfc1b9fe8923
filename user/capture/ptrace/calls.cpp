#include "capture/ptrace/calls.h"

#include <fcntl.h>

#include <cerrno>
#include <climits>
#include <utility>

#include "base/text.h"
#include "capture/procfs/program.h"
#include "capture/ptrace/files.h"

namespace ktrace::capture {
namespace {

constexpr std::string_view kCallsThatChangeCwd = "chdir fchdir chroot pivot_root setns unshare";

// The kernel's own codes for "restart this call" reach a tracer, but never the program.
bool is_error(int64_t result) { return result < 0 && result >= -4095 && (result > -512 || result < -516); }

uint64_t argument(const Tracee& tracee, int8_t index) {
  return tracee.arguments.at(static_cast<uint8_t>(index));
}

int directory_of(const Tracee& tracee, const Syscall& call) {
  return call.arguments.dir < 0 ? AT_FDCWD : static_cast<int>(argument(tracee, call.arguments.dir));
}

bool was_refused() { return errno == EPERM || errno == ENOSYS; }

bool looked_up_a_path(Family family, bool variant) {
  if (family == Family::stat) return !variant;
  return family == Family::exec ? variant : is_lookup(family) && family != Family::fstat;
}

// For a call of the open family. The only one without flags is creat.
uint64_t open_flags(const Tracee& tracee, const Syscall& call) {
  if (call.arguments.flags < 0) return O_CREAT | O_WRONLY | O_TRUNC;
  uint64_t flags = argument(tracee, call.arguments.flags);
  if (call.arguments.flags_by_pointer &&
      !read_memory(tracee.tid, flags, std::as_writable_bytes(std::span(&flags, 1))))
    return 0;
  return flags;
}

struct WriteBuffer {
  uint64_t address = 0, bytes = 0;
};

// musl gives writev two buffers: what its stream held, which may be nothing, and the new text.
template <typename Word>
WriteBuffer first_filled_buffer(const Tracee& tracee) {
  for (uint64_t index = 0; index < std::min<uint64_t>(argument(tracee, 2), 2); ++index) {
    std::array<Word, 2> entry{};
    const uint64_t address = argument(tracee, 1) + index * sizeof entry;
    if (!read_memory(tracee.tid, address, std::as_writable_bytes(std::span(entry)))) break;
    if (entry[1] > 0) return {entry[0], entry[1]};
  }
  return {};
}

// The start of what a write or writev was asked to write. Empty if it cannot be read.
std::string written_text(const Tracee& tracee, const Syscall& call, size_t limit) {
  WriteBuffer buffer{argument(tracee, 1), argument(tracee, 2)};
  if (call.name == "writev") {
    buffer = tracee.abi == Abi::compat ? first_filled_buffer<uint32_t>(tracee)
                                       : first_filled_buffer<uint64_t>(tracee);
  }
  std::string text(std::min(buffer.bytes, limit), '\0');
  if (!read_memory(tracee.tid, buffer.address, std::as_writable_bytes(std::span(text)))) text.clear();
  return text;
}

bool is_make_error(std::string_view text) {
  const std::string_view head = text.substr(0, std::min(text.find('\n'), kMakeErrorMarkWindow));
  return head.find(kMakeErrorMark) != std::string_view::npos;
}

}  // namespace

bool CallReader::is_by_descriptor(const Tracee& tracee, const Syscall& call) {
  if (call.arguments.flags < 0 || (argument(tracee, call.arguments.flags) & AT_EMPTY_PATH) == 0) return false;
  errno = 0;
  const auto path = read_string(tracee.tid, argument(tracee, call.arguments.path), PATH_MAX);
  if (path || !was_refused()) return path.value_or("").empty();
  ++guessed_stats_;
  return directory_of(tracee, call) != AT_FDCWD;
}

bool CallReader::is_variant(const Tracee& tracee, const Syscall& call, int64_t result) {
  if (call.family == Family::stat) return is_by_descriptor(tracee, call);
  return call.family == Family::readlink ? result == -EINVAL : call.family == Family::exec && result < 0;
}

void CallReader::enter(Tracee& tracee, Abi abi, uint64_t number, const uint64_t* arguments) {
  number = std::min<uint64_t>(number, kNoCallNumber);
  const Syscall*& call = known_.at(static_cast<size_t>(abi)).at(number);
  if (call == nullptr) call = &syscall_numbered(abi, static_cast<int>(number));
  tracee.call = call;
  tracee.abi = abi;
  for (size_t index = 0; index < tracee.arguments.size(); ++index)
    tracee.arguments.at(index) =
        abi == Abi::compat ? static_cast<uint32_t>(arguments[index]) : arguments[index];
}

void CallReader::leave(Tracee& tracee, int64_t result) {
  if (tracee.call == nullptr) return;
  const Syscall& call = *std::exchange(tracee.call, nullptr);
  TracedProcess& process = *tracee.process;
  if (call.family == Family::none && result == 0 && has_word(kCallsThatChangeCwd, call.name))
    process.cwd_stale = true;
  const bool variant = is_variant(tracee, call, result);
  if (measures_.has(Measure::search_dirs) && looked_up_a_path(call.family, variant))
    maybe_send_lookup(tracee, call, result);
  if (measures_.has(Measure::files) && result >= 0) send_file_use(tracee, call, result);
  if (!variant && (measures_.has(Measure::call_counts) || is_lookup(call.family)))
    maybe_send_touched_path(tracee, call, result);
  if (measures_.has(Measure::call_counts)) maybe_send_message(tracee, call, result);
  count(process, call, is_error(result), variant);
}

void CallReader::abandon(Tracee& tracee) {
  if (const Syscall* call = std::exchange(tracee.call, nullptr)) count(*tracee.process, *call, false, false);
}

void CallReader::count(TracedProcess& process, const Syscall& call, bool failed, bool variant) const {
  if (!measures_.has(Measure::call_counts) && !is_lookup(call.family)) return;
  const CallCount one{&call, 1, failed ? 1 : 0};
  merge_calls(process.used.calls, {&one, 1});
  count_lookup(process.used.counters, one, variant);
}

UsageDelta CallReader::take_used(TracedProcess& process) const {
  UsageDelta used = std::exchange(process.used, {});
  if (measures_.has(Measure::lookup_counts)) begin_lookup_counts(used.counters);
  if (!measures_.has(Measure::call_counts)) return used;
  CallCount all;
  for (const CallCount& count : used.calls) all += count;
  used.counters.add(Counter::syscalls, all.calls);
  used.counters.add(Counter::errors, all.errors);
  return used;
}

// If the tracer does not stop at every call, it misses chdir, so the directory is read each time.
void CallReader::update_directory(const Tracee& tracee, bool force) {
  TracedProcess& process = *tracee.process;
  if (!std::exchange(process.cwd_stale, false) && !force && !seccomp_ &&
      measures_.has(Measure::lookup_counts))
    return;
  std::string cwd = read_directory(tracee.tid, "cwd");
  if (cwd != process.cwd) sink_(process.event(ChangedDirectory{process.cwd = std::move(cwd)}));
}

std::string CallReader::read_path(const Tracee& tracee, const Syscall& call) {
  errno = 0;
  auto path = read_string(tracee.tid, argument(tracee, call.arguments.path), PATH_MAX);
  if (!path && was_refused()) ++unread_paths_;
  return std::move(path).value_or("");
}

void CallReader::maybe_send_lookup(const Tracee& tracee, const Syscall& call, int64_t result) {
  const bool miss = result == -ENOENT || result == -ENOTDIR;
  const bool hit = result >= 0 || (call.family == Family::readlink && result == -EINVAL);
  if (!miss && !(hit && (all_paths_ || call.family == Family::open))) return;
  LookedUp lookup{read_path(tracee, call), std::nullopt, call.family, miss ? Outcome::miss : Outcome::hit};
  if (lookup.path.empty()) return;
  if (const int dir = directory_of(tracee, call); !lookup.path.starts_with('/')) {
    if (dir == AT_FDCWD) update_directory(tracee);
    if (dir != AT_FDCWD) lookup.base = read_directory(tracee.tid, "fd/" + std::to_string(dir));
  }
  sink_(tracee.process->event(std::move(lookup)));
}

void CallReader::maybe_send_message(const Tracee& tracee, const Syscall& call, int64_t written) {
  if (call.name != "write" && call.name != "writev") return;
  const bool to_stdout = static_cast<int>(argument(tracee, 0)) == STDOUT_FILENO;
  std::string text;
  if (tracee.process->make) {
    if (to_stdout) return;
    text = written_text(tracee, call, kLongestMakeError);
    if (!is_make_error(text)) return;
  } else {
    if (!to_stdout || static_cast<size_t>(written) > kLongestLogLine) return;
    text = written_text(tracee, call, kLongestLogLine);
    if (!text.starts_with(kLogLineStart)) return;
  }
  sink_(tracee.process->event(Logged{std::move(text)}));
}

void CallReader::maybe_send_touched_path(const Tracee& tracee, const Syscall& call, int64_t result) {
  const TracedProcess& process = *tracee.process;
  const auto wrote = [&] {
    return result >= 0 && (call.family == Family::open ? (open_flags(tracee, call) & (O_CREAT | O_TRUNC)) != 0
                                                       : call.family == Family::create);
  };
  const bool check = call.family == Family::stat;
  const bool explains = check && process.checks_files && measures_.has(Measure::files);
  if (!explains && (process.make ? !check : !process.under_make || !wrote())) return;
  FileTouched touched{!check, read_path(tracee, call)};
  if (touched.path.empty() || (directory_of(tracee, call) != AT_FDCWD && !touched.path.starts_with('/')))
    return;
  if (explains) read_check(tracee, call, result, touched);
  update_directory(tracee);
  sink_(process.event(std::move(touched)));
}

void CallReader::maybe_send_file(const Tracee& tracee, std::string_view link, FilesUsed::How how) {
  if (SharedFile file = measures_.has(Measure::files) ? read_open_file(tracee.tid, link) : nullptr)
    sink_(tracee.process->event(FilesUsed{{{std::move(file), how}}}));
}

// For a call that has succeeded.
void CallReader::send_file_use(const Tracee& tracee, const Syscall& call, int64_t result) {
  using enum NameChanged::Change;
  const auto send_name = [&](PathArguments where, NameChanged::Change change) {
    NameChanged changed{
        change, read_string(tracee.tid, argument(tracee, where.path), PATH_MAX).value_or(""), {}};
    if (changed.path.empty()) return;
    const int dir = where.dir < 0 ? AT_FDCWD : static_cast<int>(argument(tracee, where.dir));
    if (dir != AT_FDCWD) changed.base = read_directory(tracee.tid, "fd/" + std::to_string(dir));
    update_directory(tracee);
    sink_(tracee.process->event(std::move(changed)));
  };
  if (call.family == Family::open) {
    const bool writes = (open_flags(tracee, call) & O_ACCMODE) != O_RDONLY;
    maybe_send_file(tracee, "fd/" + std::to_string(result),
                    writes ? FilesUsed::How::written : FilesUsed::How::read);
  } else if (call.family == Family::remove) {
    send_name(call.arguments, removed);
  } else if (call.family == Family::create) {
    if (call.name.starts_with("rename"))
      send_name(call.arguments.dir < 0 ? PathArguments{-1, 0} : PathArguments{0, 1}, moved_away);
    send_name(call.arguments, call.name.starts_with("mkdir") ? made_directory : created);
  }
}

}  // namespace ktrace::capture
