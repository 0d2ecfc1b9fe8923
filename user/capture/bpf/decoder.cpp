#include "capture/bpf/decoder.h"

#include <unistd.h>

#include <cstddef>
#include <cstring>
#include <ranges>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "capture/binfmt.h"
#include "model/programs.h"

namespace ktrace::capture {
namespace {

static_assert(KT_MISS == int{static_cast<uint8_t>(Outcome::miss)} &&
              KT_HIT == int{static_cast<uint8_t>(Outcome::hit)} &&
              KT_OTHER_ERROR == int{static_cast<uint8_t>(Outcome::other_error)});

bool has(const kt_header& header, kt_record_flag flag) { return (header.flags & flag) != 0; }

std::string path_from_leaf(std::string_view components) {
  std::string path;
  const auto pieces = split(components, '\0');
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) path.append("/").append(*piece);
  return path.empty() ? "/" : path;
}

MemoryHeld memory_held(const kt_memory& memory) {
  static const auto page_bytes = static_cast<__u64>(sysconf(_SC_PAGESIZE));
  const auto bytes = [](__u64 pages) { return static_cast<int64_t>(static_cast<__u32>(pages) * page_bytes); };
  return {bytes(memory.own), bytes(memory.inherited), bytes(memory.shared), bytes(memory.left)};
}

size_t sums_bytes(const kt_lookup_sums& table) {
  return offsetof(kt_lookup_sums, sums) + table.used * sizeof(kt_lookup_sum);
}

// Adds a thread's last record, which holds no calls, to that of its exit.
const kt_usage& with_teardown(kt_usage& exited, const kt_usage& gone) {
  exited.header.flags |= gone.header.flags;
  exited.to = gone.to;
  exited.exit_ns += gone.exit_ns;
  exited.exit_wait_ns += gone.exit_wait_ns;
  exited.probe_ns += gone.probe_ns;
  exited.on_cpu_ns = gone.on_cpu_ns;
  exited.charged_ns = gone.charged_ns;
  return exited;
}

bool starts_with_sums(std::string_view records) {
  kt_header header{};
  std::memcpy(&header, records.data(), std::min(records.size(), sizeof header));
  return header.type == KT_RECORD_LOOKUP_SUMS;
}

}  // namespace

Decoder::Decoder(CaptureOptions options, const Calibration& calibration, EventSink sink)
    : options_(std::move(options)), usage_(options_.detail, calibration), sink_(std::move(sink)) {}

void Decoder::emit(const kt_header& header, decltype(Event::what)&& what) const {
  sink_({header.process, static_cast<int>(header.pid), Nanos(header.time_ns), std::move(what)});
}

void Decoder::decode(std::string_view record) {
  constexpr size_t kFixedBytes = offsetof(kt_event, text);
  if (record.size() < kFixedBytes) {
    ++malformed_;
    return;
  }
  std::memcpy(&event_, record.data(), kFixedBytes);
  const kt_header& header = event_.header;
  const std::string_view text = record.substr(kFixedBytes);
  switch (header.type) {
    case KT_RECORD_FORK:
      return decode_fork(event_, text);
    case KT_RECORD_FOUND:
      return emit(header, Forked{event_.fork.parent, std::nullopt, true});
    case KT_RECORD_THREAD:
      return emit(header, ThreadStarted{});
    case KT_RECORD_STRINGS:
      pending_[header.process].strings += text;
      return;
    case KT_RECORD_CGROUP:
      pending_[header.process].cgroup = path_from_leaf(text);
      return;
    case KT_RECORD_EXEC:
      return decode_exec(event_, text);
    case KT_RECORD_CWD:
      return decode_cwd(event_, text);
    case KT_RECORD_CHECKED_PATH:
      return decode_check(event_, text);
    case KT_RECORD_WRITTEN_PATH:
      return emit(header, FileTouched{true, std::string(text)});
    case KT_RECORD_LOG_LINE:
      return emit(header, Logged{std::string(text)});
    case KT_RECORD_LOOKUP:
      return decode_lookup(event_, text);
    case KT_RECORD_STEP:
      malformed_ += steps_.add(event_.step, text) ? 0 : 1;
      return;
    case KT_RECORD_FILE:
      return decode_file(event_, text);
    case KT_RECORD_NAME:
      return decode_name(event_, text);
    case KT_RECORD_MEMORY:
      return emit(header, memory_held(event_.memory));
    case KT_RECORD_PREREQUISITES:
      return decode_prerequisites(header, text);
    case KT_RECORD_LOOKUP_SUMS:
      return decode_sums(record);
    case KT_RECORD_USAGE:
      return decode_usage(record);
    default:
      ++malformed_;
  }
}

void Decoder::decode_fork(const kt_event& event, std::string_view text) {
  Forked forked{event.fork.parent, std::nullopt};
  if (has(event.header, KT_FORK_SHELL)) forked.job = MakeJob{true, {}};
  if (has(event.header, KT_FORK_RECIPE)) forked.job = MakeJob{false, std::string(text)};
  cut_targets_ += has(event.header, KT_TEXT_CUT) ? 1 : 0;
  emit(event.header, std::move(forked));
}

void Decoder::decode_exec(const kt_event& event, std::string_view text) {
  // The threads that this exec killed may not have left their CPUs yet, but their work is the old program's.
  std::erase_if(exiting_, [&](const auto& each) {
    const kt_usage& usage = each.second;
    if (usage.header.process != event.header.process) return false;
    emit(usage.header, usage_.read(usage));
    return true;
  });
  const auto pending = pending_.extract(event.header.process);
  std::string_view strings = pending ? std::string_view(pending.mapped().strings) : "";
  // Anything before these belongs to an exec whose record was lost.
  const size_t sent = size_t{event.exec.argument_bytes} + event.exec.environment_bytes;
  const bool whole = strings.size() >= sent;
  strings = whole ? strings.substr(strings.size() - sent) : "";

  Executed executed;
  const auto names = split(text, '\0');
  if (names.size() == 2) {
    executed.path = names[0];
    executed.file_name = names[1];
  }
  for (const auto word : split(strings.substr(0, event.exec.argument_bytes), '\0'))
    executed.argv.emplace_back(word);
  if (whole)
    executed.variables = pick_variables(strings.substr(event.exec.argument_bytes), options_.variables);
  executed.argv_cut = !whole || has(event.header, KT_TEXT_CUT);
  executed.script = has(event.header, KT_EXEC_INTERPRETED);
  if (executed.script)
    remove_emulator(executed,
                    {has(event.header, KT_EXEC_PRESERVES_ARGV0), has(event.header, KT_EXEC_OPENS_BINARY)});
  executed.stdout_captured = has(event.header, KT_EXEC_STDOUT_CAPTURED);
  executed.stdin_pipe = event.exec.stdin_pipe;
  executed.stdout_inode = event.exec.stdout_inode;
  executed.other_root = has(event.header, KT_EXEC_OTHER_ROOT);
  if (pending) executed.cgroup = pending.mapped().cgroup;
  emit(event.header, std::move(executed));
}

void Decoder::decode_lookup(const kt_event& event, std::string_view text) {
  const size_t end = text.find('\0');
  if (end == std::string_view::npos || event.lookup.outcome > KT_OTHER_ERROR) {
    ++malformed_;
    return;
  }
  const kt_lookup& lookup = event.lookup;
  LookedUp looked{std::string(text.substr(0, end)),
                  std::nullopt,
                  family_of_role(lookup.role),
                  static_cast<Outcome>(lookup.outcome),
                  lookup.stands_for,
                  usage_.corrected(lookup.cpu_ns, 1),
                  Nanos(lookup.slept_ns)};
  if (lookup.from_descriptor != 0)
    looked.base = has(event.header, KT_TEXT_CUT) ? "" : path_from_leaf(text.substr(end + 1));
  emit(event.header, std::move(looked));
}

void Decoder::decode_check(const kt_event& event, std::string_view text) {
  FileTouched checked{false, std::string(text)};
  if (event.check.outcome == KT_MISS) checked.outcome = Outcome::miss;
  if (event.check.outcome == KT_HIT)
    checked = {false, std::string(text), Outcome::hit, Nanos(event.check.modified_ns),
               event.check.size_bytes};
  emit(event.header, std::move(checked));
}

void Decoder::decode_file(const kt_event& event, std::string_view text) {
  using How = FilesUsed::How;
  static_assert(KT_FILE_WRITTEN == int{static_cast<uint8_t>(How::written)} &&
                KT_FILE_MAPPED == int{static_cast<uint8_t>(How::faulted)});
  const kt_file& version = event.file;
  if (version.use > KT_FILE_MAPPED) {
    ++malformed_;
    return;
  }
  const auto how = static_cast<How>(version.use);
  const bool cut = has(event.header, KT_TEXT_CUT);
  File file{path_from_leaf(text), version.size_bytes, version.inode, Nanos(version.modified_ns)};
  // Shared anonymous memory and a memfd are files in no folder.
  if (cut || text.empty()) file = {std::string(cut ? kUnknownMapping : kAnonymousMapping)};
  const SharedFile shared =
      how == How::faulted || is_stored_file(file.path) ? share(std::move(file)) : nullptr;
  if (how != How::written) {
    steps_.add_file(version.id, shared, how);
  } else if (shared) {
    emit(event.header, FilesUsed{{{shared, how}}});
  }
}

void Decoder::decode_name(const kt_event& event, std::string_view text) {
  static_assert(KT_NAME_MOVED_AWAY == int{static_cast<uint8_t>(NameChanged::Change::moved_away)});
  const size_t end = text.find('\0');
  if (end == std::string_view::npos || event.name.change > KT_NAME_REMOVED) {
    ++malformed_;
    return;
  }
  NameChanged changed{
      static_cast<NameChanged::Change>(event.name.change), std::string(text.substr(0, end)), {}};
  if (event.name.from_descriptor != 0)
    changed.base = has(event.header, KT_TEXT_CUT) ? "" : path_from_leaf(text.substr(end + 1));
  emit(event.header, std::move(changed));
}

void Decoder::decode_prerequisites(const kt_header& header, std::string_view text) {
  constexpr size_t kHeadBytes = 2;
  PrerequisitesRead read;
  for (size_t end = 0; !text.empty(); text.remove_prefix(end + 1)) {
    end = text.find('\0', kHeadBytes);
    if (end == std::string_view::npos) {
      ++malformed_;
      return;
    }
    read.entries.push_back({static_cast<uint8_t>(text[0]), text[1] != 0,
                            std::string(text.substr(kHeadBytes, end - kHeadBytes))});
  }
  emit(header, std::move(read));
}

void Decoder::decode_cwd(const kt_event& event, std::string_view text) {
  std::string cwd = has(event.header, KT_TEXT_CUT) ? "" : path_from_leaf(text);
  steps_.add_cwd(event.cwd.fingerprint, cwd);
  emit(event.header, ChangedDirectory{std::move(cwd)});
}

std::optional<kt_lookup_sums> Decoder::read_sums(std::string_view record) {
  kt_lookup_sums table{};
  std::memcpy(&table, record.data(), std::min(record.size(), sizeof table));
  if (table.used <= KT_LOOKUP_SUMS && record.size() >= sums_bytes(table)) return table;
  ++malformed_;
  return std::nullopt;
}

void Decoder::decode_sums(std::string_view record) {
  const auto table = read_sums(record);
  if (!table) return;
  deltas_.note_sent(*table);
  emit_sums(*table, {table->sums, table->used});
}

void Decoder::emit_sums(const kt_lookup_sums& table, std::span<const kt_lookup_sum> sums) {
  FilesUsed files;
  LookupsSummed summed = steps_.read(table.cwd, sums, files);
  const auto correct = [this](LookupsSummed::Sum& sum, int64_t calls) {
    sum.cpu = usage_.corrected(static_cast<__u64>(sum.cpu.count()), static_cast<__u64>(calls));
  };
  for (auto& search : summed.searches) correct(search, search.times * search.step->misses);
  for (auto& file : summed.files) correct(file, file.times);
  if (!summed.searches.empty() || !summed.files.empty()) emit(table.header, std::move(summed));
  if (!files.uses.empty()) emit(table.header, std::move(files));
}

std::optional<kt_usage> Decoder::read_usage(std::string_view record) {
  kt_usage usage{};
  std::memcpy(&usage, record.data(), std::min(record.size(), sizeof usage));
  if (usage.slots_used <= KT_CALL_SLOTS && record.size() >= bytes_used(usage)) return usage;
  ++malformed_;
  return std::nullopt;
}

void Decoder::decode_usage(std::string_view record) {
  auto usage = read_usage(record);
  if (!usage) return;
  deltas_.subtract_from_record(*usage);
  const kt_header& header = usage->header;
  if (has(header, KT_USAGE_EXIT)) {
    exiting_.insert_or_assign(usage->thread, *usage);
    return emit(header, ThreadExited{usage->wait_status, "", has(header, KT_USAGE_OOM)});
  }
  const auto exited = exiting_.extract(usage->thread);
  emit(header, usage_.read(exited ? with_teardown(exited.mapped(), *usage) : *usage));
  if (has(header, KT_USAGE_GONE)) emit(header, ThreadGone{});
}

bool Decoder::take_held_sums(std::string_view& snapshot, bool last) {
  const auto table = read_sums(snapshot);
  if (!table) return false;
  snapshot.remove_prefix(sums_bytes(*table));
  std::vector<kt_lookup_sum> held(table->sums, table->sums + table->used);
  if (table->unfinished.step != 0) held.push_back(table->unfinished);
  steps_.keep(table->cwd, held);
  if (last && !deltas_.was_sent(*table)) emit_sums(*table, held);
  return true;
}

bool Decoder::take_live_usage(std::string_view& snapshot, bool last, std::vector<ProcessKey>& alive) {
  auto usage = read_usage(snapshot);
  if (!usage) return false;
  snapshot.remove_prefix(bytes_used(*usage));
  alive.push_back(usage->header.process);
  // Clear the flags of a record that the thread may have been sending just then.
  usage->header.flags =
      static_cast<__u16>((usage->header.flags & KT_USAGE_COMPAT) | (last ? KT_USAGE_FINAL : 0));
  if (deltas_.subtract_from_snapshot(*usage)) emit(usage->header, usage_.read(*usage));
  return true;
}

std::vector<ProcessKey> Decoder::decode_snapshot(std::string_view snapshot, bool last,
                                                 const std::function<void()>& drain) {
  deltas_.begin_snapshot();
  drain();
  for (const auto& [thread, usage] : std::exchange(exiting_, {})) emit(usage.header, usage_.read(usage));
  std::vector<ProcessKey> alive;
  for (bool whole = true; whole && !snapshot.empty();)
    whole =
        starts_with_sums(snapshot) ? take_held_sums(snapshot, last) : take_live_usage(snapshot, last, alive);
  deltas_.end_snapshot();
  // An exec sends its records together, so what has waited through two snapshots belongs to one that was
  // lost.
  for (auto each = pending_.begin(); each != pending_.end();)
    each = std::exchange(each->second.stale, true) ? pending_.erase(each) : std::next(each);
  return alive;
}

SourceHealth Decoder::health() const {
  SourceHealth health{{{Loss::malformed_record, malformed_}}, {}, usage_.costs(), usage_.overhead()};
  if (steps_.lost() > 0) health.lost[Loss::lookup_backlog] = steps_.lost();
  if (usage_.uncounted_programs() > 0)
    health.warnings.push_back({Warning::Kind::compat_calls_unseen, {usage_.uncounted_programs()}});
  if (cut_targets_ > 0) health.warnings.push_back({Warning::Kind::targets_cut, {cut_targets_}});
  return health;
}

}  // namespace ktrace::capture
