#include "store/segment_names.h"

#include <fmt/format.h>

#include <algorithm>
#include <cctype>
#include <ctime>

#include "base/path.h"
#include "base/text.h"

namespace ktrace::store {
namespace {

constexpr ByTier<std::string_view> kExtensions = {{".db", ".recipes", ".packages"}};
constexpr size_t kSeriesDigits = 8;

// Takes what follows the last hyphen off the text.
std::string_view take_last_field(std::string_view& text) {
  const size_t hyphen = text.rfind('-');
  const std::string_view field = hyphen == text.npos ? "" : text.substr(hyphen + 1);
  text = text.substr(0, hyphen);
  return field;
}

}  // namespace

std::string host_in_names(std::string host) {
  std::ranges::replace_if(
      host, [](unsigned char c) { return std::isalnum(c) == 0 && c != '-'; }, '_');
  return host;
}

std::string segment_file_name(const Run& run) {
  std::string time = utc_text(run.start);
  std::erase_if(time, [](char c) { return c == '-' || c == ':'; });
  return fmt::format("{}-{}-{}-{:06}{}", host_in_names(run.host), time, run.id.substr(0, kSeriesDigits),
                     run.segment, kExtensions[Tier::processes]);
}

std::optional<SegmentName> parse_segment_name(std::string_view path) {
  constexpr int kLastYear = 200;  // Since 1900. Nanoseconds overflow soon after.
  const auto tier = tier_by_extension(path);
  if (!tier) return std::nullopt;
  std::string_view rest = base_name(path);
  rest.remove_suffix(kExtensions[*tier].size());
  const auto number = parse_number(take_last_field(rest));
  const std::string series(take_last_field(rest)), time(take_last_field(rest));
  tm parts{};
  const char* end = strptime(time.c_str(), "%Y%m%dT%H%M%SZ", &parts);
  if (!number || series.size() != kSeriesDigits || end == nullptr || *end != '\0' || parts.tm_year < 0 ||
      parts.tm_year > kLastYear)
    return std::nullopt;
  return SegmentName{std::string(rest), std::chrono::seconds(timegm(&parts)), series,
                     static_cast<int64_t>(*number), *tier};
}

std::optional<Tier> tier_by_extension(std::string_view path) {
  for (const Tier tier : kTiers) {
    if (path.ends_with(kExtensions[tier])) return tier;
  }
  return std::nullopt;
}

std::string path_in_tier(std::string_view path, Tier tier) {
  return std::string(path.substr(0, path.rfind('.'))).append(kExtensions[tier]);
}

}  // namespace ktrace::store
