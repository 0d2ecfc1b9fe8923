#include "store/format2/packing.h"

#include <fmt/format.h>

#include <algorithm>
#include <array>
#include <protozero/buffer_string.hpp>
#include <utility>

#include "base/text.h"
#include "store/varints.h"

namespace ktrace::store::format2 {
namespace {

void append_varint(std::string& bytes, int64_t number) {
  protozero::add_varint_to_buffer(&bytes, static_cast<uint64_t>(number));
}

// The first number is mostly a small count, so it shares a varint with the mask if it fits.
template <size_t N>
void append_sparse(std::string& bytes, const std::array<int64_t, N>& numbers) {
  constexpr unsigned kMaskBits = N;
  const bool fits = numbers[0] >= 0 && numbers[0] < int64_t{1} << (63 - kMaskBits);
  uint64_t head = fits ? static_cast<uint64_t>(numbers[0]) << kMaskBits : 1;
  for (size_t at = 1; at < N; ++at) head |= numbers[at] != 0 ? 1U << at : 0;
  append_varint(bytes, static_cast<int64_t>(head));
  for (size_t at = 0; at < N; ++at) {
    if ((head >> at & 1U) != 0) append_varint(bytes, numbers[at]);
  }
}

template <size_t N>
std::array<int64_t, N> next_sparse(Varints& varints) {
  const auto head = static_cast<uint64_t>(varints.next());
  std::array<int64_t, N> numbers = {static_cast<int64_t>(head >> N)};
  for (size_t at = 0; at < N; ++at) {
    if ((head >> at & 1U) != 0) numbers[at] = varints.next();
  }
  return numbers;
}

}  // namespace

ProgramRow Packer::pack(const Program& program) {
  // A source's name comes up in each command of its recipe, and should not count as common for that.
  constexpr int64_t kCommonUses = 24;
  constexpr size_t kShortestRun = 3;
  ProgramRow row{program.id, program.command_hash, ""};
  std::string run;
  size_t run_words = 0;
  const auto end_run = [&] {
    row.words += std::exchange(run_words, 0) < kShortestRun ? run : fmt::format("-{} ", strings_.id_of(run));
    run.clear();
  };
  const std::string line = shell_line(program.argv);
  for (const std::string_view word : split(line, ' ')) {
    const auto [id, uses] = strings_.use(Cell::text(word));
    const bool common = uses >= kCommonUses;
    if (!common) end_run();
    (common ? run : row.words).append(std::to_string(id)).push_back(' ');
    run_words += common ? 1 : 0;
  }
  end_run();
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

ImageRow Packer::pack(const Image& image) {
  ImageRow row{image};
  if (image.end) row.wall = *image.end - image.start;
  row.cwd_name = strings_.id_of(image.cwd);
  std::ranges::sort(row.calls, {}, [](const CallCount& count) { return std::string_view(count.call->name); });
  std::string names;
  for (const CallCount& count : row.calls) {
    append_varint(names, strings_.id_of(count.call->name));
    append_sparse(row.call_numbers,
                  std::array{count.calls, count.errors, count.cpu.count(), count.wait.count()});
  }
  row.call_names = strings_.id_of_blob(names);
  return row;
}

void Unpacker::unpack_calls(ImageRow& row) {
  auto list = call_lists_.find(row.call_names);
  if (list == call_lists_.end()) {
    std::vector<const Syscall*> calls;
    const std::string bytes = strings_[row.call_names];
    for (Varints names(database_, bytes); !names.empty();)
      calls.push_back(&syscall_named(strings_[names.next()]));
    list = call_lists_.emplace(row.call_names, std::move(calls)).first;
  }
  row.calls.clear();
  Varints numbers(database_, row.call_numbers);
  for (const Syscall* call : list->second) {
    const auto [calls, errors, cpu, wait] = next_sparse<4>(numbers);
    row.calls.push_back({call, calls, errors, Nanos(cpu), Nanos(wait)});
  }
}

BlameRow Packer::pack(const BlameSet& set) {
  BlameRow row{set.id, set.job, set.package, set.tool};
  for (const auto& [kind, name, origin, sums] : set.places) {
    for (const int64_t number : {static_cast<int64_t>(kind), strings_.id_of(name), strings_.id_of(origin)})
      append_varint(row.own_places, number);
    append_sparse(row.sums, std::array{sums.misses, sums.hits, sums.sleeps, sums.miss_cpu.count(),
                                       sums.hit_cpu.count(), sums.slept.count()});
  }
  if (set.closed) row.shared_places = strings_.id_of_blob(std::exchange(row.own_places, {}));
  return row;
}

void Unpacker::unpack(const BlameRow& row, const std::function<void(const Blame&)>& visit) {
  Blame blame{.job = row.job, .package = row.package, .tool = row.tool, .name = {}, .origin = {}, .sums = {}};
  const std::string bytes = row.shared_places != 0 ? strings_[row.shared_places] : row.own_places;
  for (Varints places(database_, bytes), sums(database_, row.sums); !places.empty();) {
    const int64_t kind = places.next();
    if (kind < 0 || kind > static_cast<int64_t>(Blame::Kind::mount))
      throw database_.damaged("a lookup is of no known kind");
    blame.kind = static_cast<Blame::Kind>(kind);
    blame.name = strings_[places.next()];
    blame.origin = strings_[places.next()];
    const auto [misses, hits, sleeps, miss_cpu, hit_cpu, slept] = next_sparse<6>(sums);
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
