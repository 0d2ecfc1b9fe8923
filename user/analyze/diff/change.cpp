#include "analyze/diff/change.h"

#include <fmt/format.h>

#include <cmath>

#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

// The same build makes the same lookups and processes each time. Its other counts depend on timing.
constexpr std::string_view kSteadyCounts =
    "processes execs stat stat_failed fstat open open_failed access access_failed readlink readlink_failed "
    "misses hits";
constexpr double kSteadyShare = 0.02;
constexpr double kUnsteadyShare = 0.2, kUnsteadyCount = 100;
// A smaller change in user time is taken for noise, even if a count moved with it.
constexpr double kLeastUserShare = 0.1;

constexpr std::string_view kUserTime = "user time", kSystemTime = "system time";

struct Suspect {
  std::string_view cause;
  std::string_view counts;   // Any of these shows it, and they add up.
  std::string_view more;     // These also show it.
  std::string_view seconds;  // What it costs.
};

constexpr auto kSuspects = std::to_array<Suspect>({
    {"spawn", "processes execs", "", "spawn_s exit_s"},
    {"lookups", "stat open access readlink misses hits", "stat_failed open_failed access_failed", "lookup_s"},
    {"faults", "minor_faults", "major_faults", "fault_s"},
});

}  // namespace

std::string signed_share(double before, double after) {
  if (before <= 0) return after == before ? "0.0%" : "new";
  return (after > before ? "+" : "") + human_share(after - before, before);
}

std::string from_to(std::string_view key, double before, double after) {
  const auto human = [&](double value) {
    return key.ends_with("_s")       ? human_seconds(value)
           : key.ends_with("_bytes") ? human_bytes(std::llround(value))
                                     : human_count(std::llround(value));
  };
  return fmt::format("from {} to {} ({})", human(before), human(after), signed_share(before, after));
}

Change::Sums Change::sums(std::string_view keys) const {
  Sums sums;
  for (const std::string_view key : split(keys, ' ')) {
    if (!before_.contains(key) || !after_.contains(key)) continue;
    sums.before += before_.at(key);
    sums.after += after_.at(key);
  }
  return sums;
}

bool Change::moved(std::string_view key) const {
  const Sums both = sums(key);
  const double size = std::abs(both.rise());
  if (key.ends_with("_s")) return size > kNoiseSeconds && both.share() > time_noise_;
  if (has_word(kSteadyCounts, key)) return both.share() > kSteadyShare;
  return size > kUnsteadyCount && both.share() > kUnsteadyShare;
}

std::string Change::evidence(std::string_view keys) const {
  std::vector<std::string> parts;
  for (const std::string_view key : split(keys, ' ')) {
    const Sums both = sums(key);
    if (key.ends_with("_s") ? both.rise() != 0 : moved(key))
      parts.push_back(fmt::format("{} {}", key, from_to(key, both.before, both.after)));
  }
  return join(parts, ", ");
}

// More processes bring lookups and faults of their own, so they are the cause unless those outgrew them.
// Between the other two, the seconds that the change in the count accounts for decide.
std::optional<Change::Counted> Change::by_counts() const {
  const Suspect* best = nullptr;
  std::pair<double, double> most;
  for (const Suspect& suspect : kSuspects) {
    const std::string keys = fmt::format("{} {}", suspect.counts, suspect.more);
    if (std::ranges::none_of(split(keys, ' '), [&](std::string_view key) { return moved(key); })) continue;
    const double share = sums(suspect.counts).share();
    const Sums seconds = sums(suspect.seconds);
    const std::pair weight(share * std::max(seconds.before, seconds.after), share);
    const bool outgrew = share > 2 * sums(kSuspects[0].counts).share();
    if (best != nullptr && (best == kSuspects.data() ? !outgrew : !outgrew || weight <= most)) continue;
    best = &suspect;
    most = weight;
  }
  if (best == nullptr) return std::nullopt;
  return Counted{
      {std::string(best->cause), evidence(fmt::format("{} {} {}", best->counts, best->more, best->seconds))},
      sums(best->counts)};
}

// For calls that are no lookups and start no process, and for kernel time that no count explains.
std::optional<Change::Counted> Change::by_calls() const {
  const auto size = [&](std::string_view key) { return std::abs(sums(key).rise()); };
  const CauseInfo& top =
      *std::ranges::max_element(kCauses, {}, [&](const CauseInfo& each) { return size(each.key); });
  if (!moved("syscalls") && !moved(top.key) && !moved("kernel_s")) return std::nullopt;
  const bool timed = size(top.key) > 0 && (moved(top.key) || top.cause != Cause::fault);
  return Counted{{std::string(timed ? top.label : "system calls"),
                  evidence(fmt::format("syscalls {} kernel_s", top.key))},
                 sums(moved("syscalls") ? "syscalls" : top.key)};
}

std::optional<Change::Part> Change::largest_part(std::string_view whole) const {
  std::vector<Part> parts;
  for (const CauseInfo& cause : kCauses) {
    if (before_.contains(cause.key) && after_.contains(cause.key)) parts.push_back({cause.label, cause.key});
  }
  if (parts.empty()) parts.push_back({kSystemTime, "system_s"});
  if (whole == "cpu_s") parts.push_back({kUserTime, "user_s"});
  const double way = sums(whole).rise();
  const auto size = [&](const Part& part) { return way * sums(part.key).rise(); };
  const Part largest = std::ranges::max(parts, {}, size);
  return size(largest) > 0 ? std::optional(largest) : std::nullopt;
}

// More processes bring kernel work of their own, so they are the cause of what did not outgrow them.
bool Change::grew_with_processes(std::string_view key) const {
  const Sums processes = sums(kSuspects[0].counts), own = sums(key);
  return moved("processes") && processes.rise() * own.rise() > 0 && own.share() <= 2 * processes.share();
}

// A program that computes more also opens more files and touches more memory. So a count that has really
// moved shows that user time has too, if that moved the same way and at least half as fast. Faults follow
// from work so closely that they show it even in a short job.
bool Change::user_time_kept_pace(const Counted& counted) const {
  const Sums user = sums("user_s");
  return user.rise() * counted.counts.rise() > 0 &&
         user.share() >= std::max(kLeastUserShare, counted.counts.share() / 2) &&
         (std::abs(user.rise()) > kNoiseSeconds || moved("minor_faults"));
}

Change::Reason Change::reason_for(const Part& part) const {
  if (part.cause == kUserTime) return {std::string(kUserTime), evidence("user_s system_s processes")};
  if (grew_with_processes(part.key)) {
    const bool own = has_word(kSuspects[0].seconds, part.key);
    return {
        std::string(kSuspects[0].cause),
        evidence(fmt::format("{} {} {}", kSuspects[0].counts, kSuspects[0].seconds, own ? "" : part.key))};
  }
  if (part.cause == kSystemTime) {
    const auto counted = by_counts();
    const auto explained = counted ? counted : by_calls();
    return explained ? explained->reason : Reason{std::string(kSystemTime), evidence("user_s system_s")};
  }
  const auto* suspect = std::ranges::find(kSuspects, part.cause, &Suspect::cause);
  return {std::string(part.cause),
          evidence(suspect != kSuspects.end()
                       ? fmt::format("{} {} {}", suspect->counts, suspect->more, suspect->seconds)
                       : fmt::format("syscalls {} kernel_s", part.key))};
}

std::optional<Change::Reason> Change::reason() const {
  const auto part = largest_part("cpu_s");
  if (part && (moved("cpu_s") || (moved(part->key) && std::abs(sums("cpu_s").rise()) > kNoiseSeconds)))
    return reason_for(*part);
  auto counted = by_counts();
  if (!counted) counted = by_calls();
  if (counted)
    return part && part->cause == kUserTime && user_time_kept_pace(*counted) ? reason_for(*part)
                                                                             : counted->reason;
  if (moved("wall_s")) return Reason{"waiting", evidence("wall_s cpu_s")};
  return std::nullopt;
}

std::optional<std::string> Change::cause_of(std::string_view key) const {
  for (const Suspect& suspect : kSuspects) {
    if (has_word(fmt::format("{} {}", suspect.counts, suspect.more), key))
      return std::string(grew_with_processes(key) ? kSuspects[0].cause : suspect.cause);
  }
  if (key == "user_s") return std::string(kUserTime);
  if (const auto* cause = std::ranges::find(kCauses, key, &CauseInfo::key); cause != kCauses.end())
    return reason_for({cause->label, key}).cause;
  if (key == "wall_s" && sums(key).rise() > 2 * sums("cpu_s").rise()) return "waiting";
  if (!has_word("wall_s cpu_s system_s kernel_s", key)) return std::nullopt;
  const auto part = largest_part(key == "wall_s" ? "cpu_s" : key);
  return part ? std::optional(reason_for(*part).cause) : std::nullopt;
}

}  // namespace ktrace::analyze
