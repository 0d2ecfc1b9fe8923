// The names of a live recorder's files: HOST-TIME-ID-NUMBER, and an extension that says which tier the
// segment is in. They sort by age, and let a report pass over most of a folder without opening it.
#pragma once

#include <optional>
#include <string>
#include <string_view>

#include "model/run.h"

namespace ktrace::store {

struct SegmentName {
  std::string host;    // As `host_in_names` spells it.
  Nanos start{};       // Since 1970, rounded down to a second.
  std::string series;  // The start of the run's id.
  int64_t number = 0;
  Tier tier = Tier::processes;
};

std::string host_in_names(std::string host);

// Of a whole segment.
std::string segment_file_name(const Run& run);
// Nothing if the path's last part is no such name.
std::optional<SegmentName> parse_segment_name(std::string_view path);

std::optional<Tier> tier_by_extension(std::string_view path);
// The same path with that tier's extension.
std::string path_in_tier(std::string_view path, Tier tier);

}  // namespace ktrace::store
