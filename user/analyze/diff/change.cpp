#include "analyze/diff/change.h"

#include "model/causes.h"

namespace ktrace::analyze {
namespace {

// Not `using enum`, since some of its names are also those of system calls.
using F = Figure;

// The same build makes the same lookups and processes each time. Its other counts depend on timing.
constexpr std::array kSteadyCounts = {
    F::processes, F::execs,         F::stat,     F::stat_failed,     F::fstat,  F::open, F::open_failed,
    F::access,    F::access_failed, F::readlink, F::readlink_failed, F::misses, F::hits};
constexpr double kSteadyShare = 0.02;
constexpr double kUnsteadyShare = 0.2, kUnsteadyCount = 100;
// A smaller change in user time is taken for noise, even if a count moved with it.
constexpr double kMinUserShare = 0.1;

// A cause that shows in counts.
struct CauseSigns {
  ChangeCause cause;
  std::span<const Figure> counts;        // A change in any count shows the cause. They add up.
  std::span<const Figure> other_counts;  // These show the cause too, but are not added.
  std::span<const Figure> seconds;       // The time that the cause costs.
};

constexpr std::array kSpawnCounts = {F::processes, F::execs};
constexpr std::array kSpawnSeconds = {F::spawn_s, F::exit_s};
constexpr std::array kLookupCounts = {F::stat, F::open, F::access, F::readlink, F::misses, F::hits};
constexpr std::array kFailedLookups = {F::stat_failed, F::open_failed, F::access_failed};
constexpr std::array kLookupSeconds = {F::lookup_s};
constexpr std::array kMinorFaults = {F::minor_faults}, kMajorFaults = {F::major_faults};
constexpr std::array kFaultSeconds = {F::fault_s};

constexpr auto kCauseSigns = std::to_array<CauseSigns>({
    {ChangeCause::spawn, kSpawnCounts, {}, kSpawnSeconds},
    {ChangeCause::lookups, kLookupCounts, kFailedLookups, kLookupSeconds},
    {ChangeCause::faults, kMinorFaults, kMajorFaults, kFaultSeconds},
});

bool is_among(std::span<const Figure> figures, Figure figure) {
  return std::ranges::find(figures, figure) != figures.end();
}

static_assert(static_cast<size_t>(ChangeCause::user_time) == kCauses.size());
ChangeCause change_cause_of(const CauseInfo& kernel) { return static_cast<ChangeCause>(kernel.cause); }

}  // namespace

Change::Sums Change::sums(Figure figure) const {
  const auto before = before_[figure], after = after_[figure];
  return before && after ? Sums{*before, *after} : Sums{};
}

Change::Sums Change::sums(FigureList figures) const {
  Sums all;
  for (const Figure figure : figures) {
    const Sums one = sums(figure);
    all = {all.before + one.before, all.after + one.after};
  }
  return all;
}

bool Change::moved(Figure figure) const {
  const Sums both = sums(figure);
  const double size = std::abs(both.rise());
  if (size <= before_.error(figure).value_or(0) + after_.error(figure).value_or(0)) return false;
  if (size <= noise_.spread[figure].value_or(0)) return false;
  if (is_time(figure)) return size > kNoiseSeconds && both.share() > noise_.time_share;
  if (is_among(kSteadyCounts, figure)) return both.share() > kSteadyShare;
  return size > kUnsteadyCount && both.share() > kUnsteadyShare;
}

Explanation Change::explanation(ChangeCause cause, std::initializer_list<FigureList> lists) const {
  Explanation found{cause, {}};
  for (const FigureList list : lists) {
    for (const Figure figure : list) {
      if (is_time(figure) ? sums(figure).rise() != 0 : moved(figure)) found.evidence.push_back(figure);
    }
  }
  return found;
}

// More processes bring lookups and faults of their own, so they are the cause unless those outgrew them.
// Between the other two, the seconds that the change in the count accounts for decide.
std::optional<Change::CountedCause> Change::explain_by_counts() const {
  const auto any_moved = [&](FigureList figures) {
    return std::ranges::any_of(figures, [&](Figure figure) { return moved(figure); });
  };
  const CauseSigns* best = nullptr;
  std::pair<double, double> most;
  for (const CauseSigns& signs : kCauseSigns) {
    if (!any_moved(signs.counts) && !any_moved(signs.other_counts)) continue;
    const double share = sums(signs.counts).share();
    const Sums seconds = sums(signs.seconds);
    const std::pair weight(share * std::max(seconds.before, seconds.after), share);
    const bool outgrew = share > 2 * sums(kSpawnCounts).share();
    if (best != nullptr && (!outgrew || (best->cause != ChangeCause::spawn && weight <= most))) continue;
    best = &signs;
    most = weight;
  }
  if (best == nullptr) return std::nullopt;
  return CountedCause{explanation(best->cause, {best->counts, best->other_counts, best->seconds}),
                      sums(best->counts)};
}

// For calls that are no lookups and start no process, and for kernel time that no count explains.
std::optional<Change::CountedCause> Change::explain_by_calls() const {
  const auto size = [&](const CauseInfo& each) { return std::abs(sums(figure_of(each.metric)).rise()); };
  const CauseInfo& top = *std::ranges::max_element(kCauses, {}, size);
  const Figure seconds = figure_of(top.metric);
  if (!moved(F::syscalls) && !moved(seconds) && !moved(F::kernel_s)) return std::nullopt;
  const bool timed = size(top) > 0 && (moved(seconds) || top.cause != Cause::fault);
  return CountedCause{explanation(timed ? change_cause_of(top) : ChangeCause::system_calls,
                                  {std::array{F::syscalls, seconds, F::kernel_s}}),
                      sums(moved(F::syscalls) ? F::syscalls : seconds)};
}

std::optional<Change::TimePart> Change::largest_part(Figure whole) const {
  const double direction = sums(whole).rise();
  std::optional<TimePart> largest;
  double largest_size = 0;
  const auto consider = [&](ChangeCause cause, Figure figure) {
    const double size = direction * sums(figure).rise();
    if (size <= largest_size) return;
    largest = {cause, figure};
    largest_size = size;
  };
  bool by_cause = false;
  for (const CauseInfo& cause : kCauses) {
    const Figure seconds = figure_of(cause.metric);
    by_cause |= before_.has(seconds) && after_.has(seconds);
    consider(change_cause_of(cause), seconds);
  }
  if (!by_cause) consider(ChangeCause::system_time, F::system_s);
  if (whole == F::cpu_s) consider(ChangeCause::user_time, F::user_s);
  return largest;
}

// More processes bring kernel work of their own, so they are the cause of what did not outgrow them.
bool Change::grew_with_processes(Figure figure) const {
  const Sums processes = sums(kSpawnCounts), own = sums(figure);
  return moved(F::processes) && processes.rise() * own.rise() > 0 && own.share() <= 2 * processes.share();
}

// A program that computes more also opens more files and touches more memory. So a count that has really
// moved shows that user time has too, if that moved the same way and at least half as fast. Faults follow
// from work so closely that they show it even in a short job.
bool Change::user_time_kept_pace(const CountedCause& counted) const {
  const Sums user = sums(F::user_s);
  return user.rise() * counted.counts.rise() > 0 &&
         user.share() >= std::max(kMinUserShare, counted.counts.share() / 2) &&
         (std::abs(user.rise()) > kNoiseSeconds || moved(F::minor_faults));
}

Explanation Change::explain(const TimePart& part) const {
  if (part.cause == ChangeCause::user_time)
    return explanation(part.cause, {std::array{F::user_s, F::system_s, F::processes}});
  if (grew_with_processes(part.figure)) {
    const FigureList own(&part.figure, is_among(kSpawnSeconds, part.figure) ? 0U : 1U);
    return explanation(ChangeCause::spawn, {kSpawnCounts, kSpawnSeconds, own});
  }
  if (part.cause == ChangeCause::system_time) {
    auto counted = explain_by_counts();
    if (!counted) counted = explain_by_calls();
    return counted ? counted->explanation : explanation(part.cause, {std::array{F::user_s, F::system_s}});
  }
  const auto* signs = std::ranges::find(kCauseSigns, part.cause, &CauseSigns::cause);
  return signs != kCauseSigns.end()
             ? explanation(part.cause, {signs->counts, signs->other_counts, signs->seconds})
             : explanation(part.cause, {std::array{F::syscalls, part.figure, F::kernel_s}});
}

std::optional<Explanation> Change::explain() const {
  const auto part = largest_part(F::cpu_s);
  if (part && (moved(F::cpu_s) || (moved(part->figure) && std::abs(sums(F::cpu_s).rise()) > kNoiseSeconds)))
    return explain(*part);
  auto counted = explain_by_counts();
  if (!counted) counted = explain_by_calls();
  if (counted) {
    const bool user_time = part && part->cause == ChangeCause::user_time && user_time_kept_pace(*counted);
    return user_time ? explain(*part) : counted->explanation;
  }
  if (moved(F::wall_s)) return explanation(ChangeCause::waiting, {std::array{F::wall_s, F::cpu_s}});
  return std::nullopt;
}

std::optional<ChangeCause> Change::cause_of(Figure figure) const {
  for (const CauseSigns& signs : kCauseSigns) {
    if (is_among(signs.counts, figure) || is_among(signs.other_counts, figure))
      return grew_with_processes(figure) ? ChangeCause::spawn : signs.cause;
  }
  if (figure == F::user_s) return ChangeCause::user_time;
  for (const CauseInfo& cause : kCauses) {
    if (figure_of(cause.metric) == figure) return explain({change_cause_of(cause), figure}).cause;
  }
  if (figure == F::wall_s && sums(figure).rise() > 2 * sums(F::cpu_s).rise()) return ChangeCause::waiting;
  if (!is_among(std::array{F::wall_s, F::cpu_s, F::system_s, F::kernel_s}, figure)) return std::nullopt;
  const auto part = largest_part(figure == F::wall_s ? F::cpu_s : figure);
  return part ? std::optional(explain(*part).cause) : std::nullopt;
}

}  // namespace ktrace::analyze
