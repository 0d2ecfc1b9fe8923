#include "base/clock.h"

#include <array>
#include <charconv>
#include <cmath>
#include <ctime>
#include <sstream>

#include "base/files.h"
#include "base/units.h"

namespace ktrace::inline base {
namespace {

using std::chrono::seconds;

constexpr double kLongestSeconds = 100 * 365.25 * 86400;

std::time_t whole_seconds(Nanos time) { return std::chrono::floor<seconds>(time).count(); }

Nanos local_midnight(Nanos now, int days_before) {
  const std::time_t time = whole_seconds(now);
  std::tm parts{};
  localtime_r(&time, &parts);
  parts.tm_mday -= days_before;
  parts.tm_hour = parts.tm_min = parts.tm_sec = 0;
  parts.tm_isdst = -1;
  return seconds(std::mktime(&parts));
}

std::optional<Nanos> parse_date(const std::string& text) {
  std::tm parts{};
  const char* rest = strptime(text.c_str(), "%Y-%m-%d", &parts);
  if (rest == nullptr || parts.tm_year < 70 || parts.tm_year > 300) return std::nullopt;
  if (*rest == 'T' || *rest == ' ') rest = strptime(rest + 1, "%H:%M", &parts);
  if (rest != nullptr && *rest == ':') rest = strptime(rest, ":%S", &parts);
  if (rest == nullptr) return std::nullopt;
  double fraction = 0;
  if (*rest == '.')
    rest = std::from_chars(rest, text.data() + text.size(), fraction, std::chars_format::fixed).ptr;
  const bool zoned = *rest != 0;
  std::tm zone{};
  if (zoned) rest = strptime(rest, "%z", &zone);
  if (rest == nullptr || *rest != 0) return std::nullopt;
  const int day = parts.tm_mday;
  parts.tm_isdst = -1;
  const std::time_t time = zoned ? timegm(&parts) - zone.tm_gmtoff : std::mktime(&parts);
  if (parts.tm_mday != day) return std::nullopt;  // Such as 30 February.
  return seconds(time) + Nanos(std::llround(fraction * 1e9));
}

Nanos read_clock(clockid_t clock) {
  timespec time{};
  clock_gettime(clock, &time);
  return std::chrono::seconds(time.tv_sec) + Nanos(time.tv_nsec);
}

}  // namespace

Nanos monotonic_offset() {
  static const Nanos offset = [] {
    std::istringstream line(line_after("/proc/self/timens_offsets", "monotonic").value_or(""));
    int64_t whole = 0, part = 0;
    line >> whole >> part;
    return seconds(whole) + Nanos(part);
  }();
  return offset;
}

Nanos cpu_of(const rusage& usage) {
  return seconds(usage.ru_utime.tv_sec + usage.ru_stime.tv_sec) +
         std::chrono::microseconds(usage.ru_utime.tv_usec + usage.ru_stime.tv_usec);
}

// The clock id is that of the kernel's MAKE_THREAD_CPUCLOCK(thread, CPUCLOCK_SCHED).
Nanos thread_cpu_now(int thread) {
  return read_clock(static_cast<clockid_t>(~static_cast<unsigned>(thread) << 3U | 6U));
}

Nanos process_cpu_now() { return read_clock(CLOCK_PROCESS_CPUTIME_ID); }

std::string utc_text(Nanos since_1970) {
  const std::time_t time = whole_seconds(since_1970);
  std::tm parts{};
  gmtime_r(&time, &parts);
  std::array<char, 32> text{};
  return {text.data(), std::strftime(text.data(), text.size(), "%FT%TZ", &parts)};
}

std::optional<Nanos> parse_duration(std::string_view text) {
  constexpr auto kUnits =
      std::to_array<UnitSuffix>({{"ms", 1e-3}, {"s", 1}, {"m min", 60}, {"h", 3600}, {"d", 86400}});
  const auto time = parse_quantity(text, kUnits, kLongestSeconds);
  return time ? std::optional(Nanos(std::llround(*time * 1e9))) : std::nullopt;
}

std::optional<Nanos> parse_time_point(std::string_view text, Nanos now) {
  if (text == "now") return now;
  if (text == "today" || text == "yesterday") return local_midnight(now, text == "today" ? 0 : 1);
  if (text.starts_with('@')) return parse_duration(text.substr(1));
  if (const auto date = parse_date(std::string(text))) return date;
  const bool has_unit = !text.empty() && text.back() >= 'a';
  const auto ago = has_unit ? parse_duration(text.substr(text.starts_with('-') ? 1 : 0)) : std::nullopt;
  return ago ? std::optional(now - *ago) : std::nullopt;
}

}  // namespace ktrace::inline base
