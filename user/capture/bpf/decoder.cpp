#include "capture/bpf/decoder.h"

#include <cstddef>
#include <cstring>
#include <ranges>

#include "base/text.h"
#include "base/units.h"
#include "model/programs.h"

namespace ktrace {
namespace {

bool has(const kt_header& header, kt_record_flag flag) { return (header.flags & flag) != 0; }

std::string path_from_leaf(std::string_view components) {
  std::string path;
  const auto pieces = split(components, '\0');
  for (auto piece = pieces.rbegin(); piece != pieces.rend(); ++piece) path.append("/").append(*piece);
  return path.empty() ? "/" : path;
}

Family family_of(__u8 role) {
  constexpr std::array kFamilies = {Family::none,     Family::stat,   Family::open, Family::access,
                                    Family::readlink, Family::create, Family::exec, Family::exit};
  return role < kFamilies.size() ? kFamilies.at(role) : Family::none;
}

}  // namespace

Decoder::Decoder(CaptureOptions options, const Calibration& calibration, EventSink sink, MakeSeen saw_make)
    : options_(std::move(options)),
      usage_(options_.detail, calibration),
      sink_(std::move(sink)),
      saw_make_(std::move(saw_make)) {}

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
    case KT_RECORD_THREAD:
      return emit(header, ThreadStarted{});
    case KT_RECORD_STRINGS:
      strings_[header.process] += text;
      return;
    case KT_RECORD_EXEC:
      return decode_exec(event_, text);
    case KT_RECORD_CWD:
      cut_paths_ += has(header, KT_TEXT_CUT) ? 1 : 0;
      return emit(header, Moved{has(header, KT_TEXT_CUT) ? "" : path_from_leaf(text)});
    case KT_RECORD_CHECKED_PATH:
      return emit(header, Touched{false, std::string(text)});
    case KT_RECORD_WRITTEN_PATH:
      return emit(header, Touched{true, std::string(text)});
    case KT_RECORD_LOOKUP:
      return decode_lookup(event_, text);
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
  cut_paths_ += has(event.header, KT_TEXT_CUT) ? 1 : 0;
  emit(event.header, std::move(forked));
}

void Decoder::decode_exec(const kt_event& event, std::string_view text) {
  const auto pending = strings_.extract(event.header.process);
  std::string_view strings = pending ? std::string_view(pending.mapped()) : "";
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
  executed.script = has(event.header, KT_EXEC_SCRIPT);
  executed.stdout_captured = has(event.header, KT_EXEC_STDOUT_CAPTURED);
  executed.other_root = has(event.header, KT_EXEC_OTHER_ROOT);
  if (has(event.header, KT_EXEC_MAKE)) saw_make_(event.header, event.exec, executed);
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
                  family_of(lookup.role),
                  static_cast<Outcome>(lookup.outcome),
                  lookup.stands_for,
                  usage_.corrected(lookup.cpu_ns, 1),
                  Nanos(lookup.slept_ns)};
  if (lookup.from_descriptor != 0)
    looked.base = has(event.header, KT_TEXT_CUT) ? "" : path_from_leaf(text.substr(end + 1));
  emit(event.header, std::move(looked));
}

void Decoder::decode_usage(std::string_view record) {
  kt_usage usage{};
  std::memcpy(&usage, record.data(), std::min(record.size(), sizeof usage));
  if (usage.slots_used > KT_CALL_SLOTS ||
      record.size() < offsetof(kt_usage, slots) + usage.slots_used * sizeof(kt_call_slot)) {
    ++malformed_;
    return;
  }
  const kt_header& header = usage.header;
  emit(header, usage_.read(usage));
  if (has(header, KT_USAGE_EXIT)) emit(header, ThreadExited{usage.wait_status});
  if (has(header, KT_USAGE_GONE)) emit(header, ThreadGone{});
}

Health Decoder::health() const {
  Health health{{{"a record was malformed", malformed_}}, {}, usage_.costs(), usage_.overhead()};
  if (usage_.uncounted_programs() > 0) {
    health.warnings.push_back("--detail lookups cannot see the calls of " +
                              counted(usage_.uncounted_programs(), "32-bit task") +
                              ": their counts are null, and sums leave them out; --detail count sees them");
  }
  if (cut_paths_ > 0) {
    health.warnings.push_back(counted(cut_paths_, "path") +
                              " passed 4,096 bytes: such a target is cut, and such a directory is null");
  }
  return health;
}

}  // namespace ktrace
