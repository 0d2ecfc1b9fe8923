#include "store/format2/packing.h"

#include <algorithm>
#include <array>
#include <charconv>
#include <cstring>
#include <protozero/buffer_string.hpp>
#include <utility>

#include "base/text.h"
#include "store/formats.h"
#include "store/varints.h"

namespace ktrace::store::format2 {
namespace {

void append_varint(std::string& bytes, int64_t number) {
  protozero::add_varint_to_buffer(&bytes, static_cast<uint64_t>(number));
}

// Enough for most lists, which would otherwise grow several times.
void reserve(PackedList& list, size_t entries) {
  list.names.own.reserve(5 * entries);
  list.counts.own.reserve(4 * entries);
  list.times.reserve(6 * entries);
}

// In decimal, each followed by a space.
void append_ids(std::string& text, std::span<const Id> ids) {
  constexpr size_t kLongestId = 21;
  const size_t start = text.size();
  text.resize(start + ids.size() * kLongestId, ' ');
  char* end = &text[start];
  for (const Id id : ids) end = std::to_chars(end, end + kLongestId, id).ptr + 1;
  text.resize(static_cast<size_t>(end - text.data()));
}

// Of an entry's N numbers, the first `counts` are counts, and the rest are times. The very first is mostly
// small, so it shares a varint with the mask if it fits.
template <size_t N>
void append_entry(PackedList& list, size_t counts, const std::array<int64_t, N>& numbers) {
  const bool fits = numbers[0] >= 0 && numbers[0] < int64_t{1} << (63 - N);
  uint64_t head = fits ? static_cast<uint64_t>(numbers[0]) << N : 1;
  for (size_t at = 1; at < N; ++at) head |= numbers[at] != 0 ? 1U << at : 0;
  append_varint(list.counts.own, static_cast<int64_t>(head));
  for (size_t at = 0; at < N; ++at) {
    if ((head >> at & 1U) != 0) append_varint(at < counts ? list.counts.own : list.times, numbers[at]);
  }
}

template <size_t N>
std::array<int64_t, N> next_entry(size_t counts, Varints& count_blob, Varints& time_blob) {
  const auto head = static_cast<uint64_t>(count_blob.next());
  std::array<int64_t, N> numbers = {static_cast<int64_t>(head >> N)};
  for (size_t at = 0; at < N; ++at) {
    if ((head >> at & 1U) != 0) numbers[at] = (at < counts ? count_blob : time_blob).next();
  }
  return numbers;
}

// Alphabetical order. Most names differ in their first letter, which spares a call.
bool is_before(const char* one, const char* other) {
  return *one != *other ? *one < *other : std::strcmp(one, other) < 0;
}

constexpr size_t kCountsOfACall = 2, kCountsOfAPlace = 3;

}  // namespace

// Fills `keys_` with the pieces of split(shell_line(argv), ' '), but copies only the words that need quotes.
void Packer::cut_into_words(std::span<const std::string> argv) {
  keys_.clear();
  quoted_.clear();
  // Another thread wrote the words, so they are not in this core's cache.
  for (const std::string& word : argv) __builtin_prefetch(word.data());
  for (const std::string& word : argv) {
    if (is_plain_shell_word(word)) {
      keys_.emplace_back() = strings_.key_of(word);
      continue;
    }
    for (const std::string_view piece : split(quoted_.emplace_back(shell_word(word)), ' '))
      keys_.emplace_back() = strings_.key_of(piece);
  }
}

// Appends the ids in `run_` to a command's list.
void Packer::end_run(std::string& list) {
  constexpr size_t kShortestRun = 3;
  if (run_.size() < kShortestRun) {
    append_ids(list, run_);
  } else {
    run_text_.clear();
    append_ids(run_text_, run_);
    append_ids(list, std::array{-strings_.id_of(run_text_)});
  }
  run_.clear();
}

ProgramRow Packer::pack(const Program& program) {
  // A source's name comes up in each command of its recipe, and should not count as common for that.
  constexpr int64_t kCommonUses = 24;
  // SQL copies the rest of a list at each id, so a long command is all runs, and no run is long.
  constexpr size_t kLongestList = 256;
  ProgramRow row{program.id, program.command_hash, ""};
  cut_into_words(program.argv);
  run_.clear();
  for (const StringTable::Key& word : keys_) {
    const auto [id, uses] = strings_.use(word);
    const bool common = uses >= kCommonUses || keys_.size() > kLongestList;
    if (!common || run_.size() == kLongestList) end_run(row.words);
    if (common) {
      run_.push_back(id);
    } else {
      append_ids(row.words, std::array{id});
    }
  }
  end_run(row.words);
  return row;
}

void Unpacker::append_words(std::string& line, std::string_view ids, bool may_hold_runs) {
  constexpr size_t kLongestLine = 1 << 20;  // More than any stored command takes, with its quotes.
  for (const std::string_view number : split(ids, ' ')) {
    const bool is_run = may_hold_runs && number.starts_with('-');
    const auto id = parse_number(number.substr(is_run ? 1 : 0));
    if (!id || line.size() > kLongestLine) throw database_.damaged("a command makes no sense");
    const std::string& text = strings_[static_cast<Id>(*id)];
    if (is_run) {
      append_words(line, std::string(text), false);
    } else {
      line.append(text).push_back(' ');
    }
  }
}

Program Unpacker::unpack(const ProgramRow& row) {
  std::string line;
  append_words(line, row.words, true);
  return {row.id, split_shell_line(line), row.command_hash};
}

void Packer::share(PackedList& list) {
  for (SharedBlob* blob : {&list.names, &list.counts}) *blob = {strings_.id_of_blob(blob->own)};
}

ImageRow Packer::pack(const Image& image) {
  ImageRow row{image};
  if (image.end) row.wall = *image.end - image.start;
  for (size_t bit = 0; bit < kImageMarks.size(); ++bit) row.marks |= image.*kImageMarks[bit] ? 1 << bit : 0;
  row.cwd_name = strings_.id_of(image.cwd);
  reserve(row.packed_calls, row.calls.size());
  std::ranges::sort(row.calls, is_before, [](const CallCount& count) { return count.call->name.c_str(); });
  for (const auto& [call, calls, errors, cpu, wait] : row.calls) {
    append_varint(row.packed_calls.names.own, strings_.id_of(call->name));
    append_entry(row.packed_calls, kCountsOfACall, std::array{calls, errors, cpu.count(), wait.count()});
  }
  if (image.end) share(row.packed_calls);
  for (CpuReading last; const CpuReading& reading : image.cpu_readings) {
    append_varint(row.packed_readings, (reading.age - last.age).count());
    append_varint(row.packed_readings, (reading.cpu - last.cpu).count());
    last = reading;
  }
  return row;
}

const std::vector<const Syscall*>& Unpacker::calls_named(const SharedBlob& names) {
  if (const auto known = call_lists_.find(names.id); names.id != 0 && known != call_lists_.end())
    return known->second;
  std::vector<const Syscall*> calls;
  const std::string bytes = bytes_of(names);
  for (Varints ids(database_, bytes); !ids.empty();) calls.push_back(&syscall_named(strings_[ids.next()]));
  return call_lists_[names.id] = std::move(calls);
}

void Unpacker::unpack_calls(ImageRow& row) {
  const std::string count_bytes = bytes_of(row.packed_calls.counts);
  Varints counts(database_, count_bytes), times(database_, row.packed_calls.times);
  row.calls.clear();
  for (const Syscall* call : calls_named(row.packed_calls.names)) {
    const auto [calls, errors, cpu, wait] = next_entry<4>(kCountsOfACall, counts, times);
    row.calls.push_back({call, calls, errors, Nanos(cpu), Nanos(wait)});
  }
}

void Unpacker::unpack_readings(ImageRow& row) const {
  row.cpu_readings.clear();
  CpuReading last;
  for (Varints steps(database_, row.packed_readings); !steps.empty(); row.cpu_readings.push_back(last)) {
    last.age += std::chrono::milliseconds(checked_time(database_, steps.next()).count());
    last.cpu += std::chrono::microseconds(checked_time(database_, steps.next()).count());
    for (const int64_t sum : {last.age.count(), last.cpu.count()}) checked_time(database_, sum);
  }
}

BlameRow Packer::pack(const BlameSet& set) {
  BlameRow row{set.id, set.job, set.package, set.tool};
  reserve(row.places, set.places.size());
  keys_.clear();
  for (const BlameSet::Place& place : set.places) keys_.emplace_back() = strings_.key_of(place.name);
  for (auto key = keys_.begin(); const auto& [kind, name, origin, sums] : set.places) {
    for (const int64_t number : {static_cast<int64_t>(kind), strings_.id_of(*key++), strings_.id_of(origin)})
      append_varint(row.places.names.own, number);
    append_entry(row.places, kCountsOfAPlace,
                 std::array{sums.misses, sums.hits, sums.sleeps, sums.miss_cpu.count(), sums.hit_cpu.count(),
                            sums.slept.count()});
  }
  if (set.closed) share(row.places);
  return row;
}

void Unpacker::unpack(const BlameRow& row, const std::function<void(const Blame&)>& visit) {
  Blame blame{.job = row.job, .package = row.package, .tool = row.tool, .name = {}, .origin = {}, .sums = {}};
  const std::string name_bytes = bytes_of(row.places.names), count_bytes = bytes_of(row.places.counts);
  Varints names(database_, name_bytes), counts(database_, count_bytes), times(database_, row.places.times);
  while (!names.empty()) {
    const int64_t kind = names.next();
    if (kind < 0 || kind > static_cast<int64_t>(Blame::Kind::mount))
      throw database_.damaged("a lookup is of no known kind");
    blame.kind = static_cast<Blame::Kind>(kind);
    blame.name = strings_[names.next()];
    blame.origin = strings_[names.next()];
    const auto [misses, hits, sleeps, miss_cpu, hit_cpu, slept] =
        next_entry<6>(kCountsOfAPlace, counts, times);
    blame.sums = {misses, hits, sleeps, Nanos(miss_cpu), Nanos(hit_cpu), Nanos(slept)};
    visit(blame);
  }
}

WarningRow pack_warning(Id id, const Warning& warning) {
  WarningRow row{id, static_cast<uint8_t>(warning.kind), "", shell_line(warning.words)};
  for (const int64_t number : warning.numbers) append_varint(row.numbers, number);
  return row;
}

Warning Unpacker::unpack(const WarningRow& row) const {
  Warning warning{static_cast<Warning::Kind>(row.kind), {}, split_shell_line(row.words)};
  for (Varints numbers(database_, row.numbers); !numbers.empty();) warning.numbers.push_back(numbers.next());
  return warning;
}

}  // namespace ktrace::store::format2
