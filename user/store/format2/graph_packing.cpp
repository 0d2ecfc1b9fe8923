#include "store/format2/graph_packing.h"

#include <algorithm>
#include <protozero/buffer_string.hpp>
#include <protozero/varint.hpp>

#include "store/formats.h"
#include "store/varints.h"

namespace ktrace::store::format2 {
namespace {

// Keeps the last number of a list. It wraps round, so that no stored value can overflow it.
class Differences {
 public:
  void append(std::string& bytes, int64_t number) {
    const uint64_t difference =
        static_cast<uint64_t>(number) - std::exchange(last_, static_cast<uint64_t>(number));
    protozero::add_varint_to_buffer(&bytes, protozero::encode_zigzag64(static_cast<int64_t>(difference)));
  }

  int64_t next(Varints& numbers) {
    last_ += static_cast<uint64_t>(protozero::decode_zigzag64(static_cast<uint64_t>(numbers.next())));
    return static_cast<int64_t>(last_);
  }

 private:
  uint64_t last_ = 0;
};

std::string pack_list(const std::vector<Id>& numbers) {
  std::string bytes;
  Differences list;
  for (const Id number : numbers) list.append(bytes, number);
  return bytes;
}

void append_list(const Database& database, std::string_view bytes, std::vector<Id>& numbers) {
  Differences list;
  for (Varints varints(database, bytes); !varints.empty();) numbers.push_back(list.next(varints));
}

int64_t checked_amount(const Database& database, int64_t amount) {
  constexpr int64_t kMost = int64_t{1} << 40;
  if (amount < 0 || amount > kMost) throw database.damaged("an amount makes no sense");
  return amount;
}

}  // namespace

StringTable::Key FileUsePacker::key_of(const File& file) const {
  constexpr uint64_t kOdd = 0x9e3779b97f4a7c15;
  const auto size = static_cast<uint64_t>(file.size_bytes.value_or(-1));
  return files_.key_of(
      file.path, SQLITE_TEXT,
      ((file.inode * kOdd + size) * kOdd + static_cast<uint64_t>(file.modified.count())) * kOdd);
}

StringTable::Entry FileUsePacker::use_file(const File& file, const StringTable::Key& key) {
  return files_.use(
      key, std::array{file.size_bytes ? Cell::integer(*file.size_bytes) : Cell(),
                      Cell::integer(static_cast<int64_t>(file.inode)), Cell::integer(file.modified.count())});
}

std::string FileUsePacker::pack_files(const std::vector<SharedFile>& files) {
  std::vector<Id> ids;
  ids.reserve(files.size());
  for (const SharedFile& file : files) ids.push_back(use_file(*file, key_of(*file)).id);
  return pack_list(ids);
}

FileUseRow FileUsePacker::pack(const FileUse& use) {
  constexpr int64_t kCommonUses = 8;
  FileUseRow row{0, use.job, use.package, use.staleness, use.guessed, use.compared, use.old_output.count()};
  keys_.clear();
  for (const SharedFile& file : use.read) keys_.push_back(key_of(*file));
  std::vector<Id> common, others;
  for (size_t at = 0; at < keys_.size(); ++at) {
    const auto [id, uses] = use_file(*use.read[at], keys_[at]);
    (uses >= kCommonUses ? common : others).push_back(id);
  }
  std::ranges::sort(common);
  std::ranges::sort(others);
  row.common_reads = {strings_.id_of_blob(pack_list(common))};
  row.other_reads = pack_list(others);
  row.executed = pack_files(use.executed);
  row.written = pack_files(use.written);
  row.changed = pack_files(use.changed);
  Differences tools, mappings;
  for (const auto& [tool, mapping, samples, timed, timed_cpu] : use.faults) {
    tools.append(row.faults, strings_.id_of(tool));
    mappings.append(row.faults, use_file(*mapping, key_of(*mapping)).id);
    for (const int64_t number : {samples, timed, timed_cpu.count()})
      protozero::add_varint_to_buffer(&row.faults, static_cast<uint64_t>(number));
  }
  return row;
}

void unpack_file_use(const Database& database, StringCache& strings, Id last_file, const FileUseRow& row,
                     FileUseParts parts, StoredFileUse& use) {
  const auto check = [&](Id file) {
    if (file < 1 || file > last_file) throw database.damaged("a file is missing");
    return file;
  };
  const auto unpack = [&](std::string_view bytes, std::vector<Id>& files) {
    files.clear();
    append_list(database, bytes, files);
    if (&files == &use.read) append_list(database, strings[row.common_reads.id], files);
    std::ranges::for_each(files, check);
  };
  use.job = row.job;
  use.package = row.package;
  use.staleness = row.staleness;
  use.guessed = row.guessed;
  use.compared = row.compared;
  use.old_output = Nanos(row.old_output_ns);
  unpack(row.other_reads, use.read);
  unpack(row.executed, use.executed);
  unpack(row.written, use.written);
  unpack(row.changed, use.changed);
  use.faults.clear();
  if (parts == FileUseParts::files) return;
  Differences tools, mappings;
  for (Varints numbers(database, row.faults); !numbers.empty();) {
    use.faults.push_back({strings[tools.next(numbers)], check(mappings.next(numbers)),
                          checked_amount(database, numbers.next()), checked_amount(database, numbers.next()),
                          checked_time(database, numbers.next())});
  }
}

DependenciesRow pack_dependencies(const Dependencies& dependencies) {
  return {0, dependencies.builder, dependencies.job, pack_list(dependencies.prerequisites)};
}

void unpack_dependencies(const Database& database, const DependenciesRow& row, Dependencies& dependencies) {
  dependencies.builder = row.builder;
  dependencies.job = row.job;
  dependencies.prerequisites.clear();
  append_list(database, row.prerequisites, dependencies.prerequisites);
}

MemoryRow pack_memory(const MemoryCurve& curve) {
  MemoryRow row{0, curve.job, curve.package};
  Differences times, levels;
  for (const auto& [time, kibibytes] : curve.points) {
    times.append(row.points, time.count());
    levels.append(row.points, kibibytes);
  }
  return row;
}

void unpack_memory(const Database& database, const MemoryRow& row, MemoryCurve& curve) {
  curve.job = row.job;
  curve.package = row.package;
  curve.points.clear();
  Differences times, levels;
  for (Varints numbers(database, row.points); !numbers.empty();) {
    curve.points.push_back({std::chrono::milliseconds(checked_amount(database, times.next(numbers))),
                            checked_amount(database, levels.next(numbers))});
  }
}

}  // namespace ktrace::store::format2
