#include "store/formats.h"

#include <fmt/format.h>

#include <algorithm>

#include "store/recording_file.h"
#include "store/segment_names.h"
#include "store/summary/summary.h"

namespace ktrace::store {

std::unique_ptr<Reader> open_reader(const std::string& path, Tier sums) {
  if (tier_by_extension(path).value_or(Tier::processes) != Tier::processes) return read_summary(path, sums);
  constexpr std::array kReaders = {read_format_1, read_format_2};
  static_assert(kReaders.size() == kFormatVersion);
  Database database = open_recording(path);
  // One transaction, so that a recording that is growing reads as it was at one moment.
  database.execute("BEGIN");
  const int64_t version = database.integer("PRAGMA user_version");
  if (version > kFormatVersion) {
    throw Error(fmt::format("{} has format version {}, and this ktrace reads up to {}", path, version,
                            kFormatVersion),
                "upgrade ktrace", ErrorKind::newer_format);
  }
  if (version < 1) throw database.damaged("it has no format version");
  return kReaders.at(static_cast<size_t>(version - 1))(std::move(database));
}

Nanos checked_time(const Database& database, int64_t nanoseconds) {
  constexpr int64_t kThirtySixYears = int64_t{1} << 60;
  if (nanoseconds <= -kThirtySixYears || nanoseconds >= kThirtySixYears)
    throw database.damaged("a time makes no sense");
  return Nanos(nanoseconds);
}

Nanos checked_date(const Database& database, int64_t nanoseconds) {
  checked_time(database, nanoseconds / 4);  // Within 146 years of 1970.
  return Nanos(nanoseconds);
}

size_t checked_name(const Database& database, std::span<const std::string_view> names,
                    std::string_view name) {
  const auto found = std::ranges::find(names, name);
  if (found == names.end()) throw database.damaged("its source or level of detail is of no known kind");
  return static_cast<size_t>(found - names.begin());
}

}  // namespace ktrace::store
