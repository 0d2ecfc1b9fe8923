#include <fmt/format.h>

#include "analyze/findings/rule.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

constexpr BlameSelection kMounts = {.kind = Blame::Kind::mount, .by_origin = true};

RuleResult find_slow_filesystem(const BuildProfile& build) {
  constexpr int64_t kMinSleeps = 10;
  constexpr std::string_view kRemote = "nfs nfs4 cifs smb3 9p virtiofs vboxsf ceph lustre afs";
  RuleResult result{"Lookups waited for a filesystem"};
  build.blame(kMounts).for_each([&](const BlameSum& mount) {
    const std::string_view type = mount.origin;
    const Blame::Sums& sums = mount.sums;
    // On a local disk, a cold cache and a contended directory are no fault of the filesystem's.
    const bool remote = type.starts_with("fuse") || has_word(kRemote, type);
    if (sums.sleeps < kMinSleeps || (!remote && sums.slept * 4 < build.wall)) return;
    result.contributors.add(
        fmt::format("{} ({}): {}", excerpt(mount.name), type.empty() ? "in a sandbox" : excerpt(type),
                    counted(sums.sleeps, "lookup")),
        {}, sums.slept);
  });
  // Reads and writes wait for such a filesystem too.
  result.ceiling = std::max(build.wall, build.totals.time(Counter::run_ns));
  return result;
}

}  // namespace

Rule slow_filesystem_rule() {
  return {
      .name = "slow-filesystem",
      .needs = Needs::timed_calls,
      .blame = kMounts,
      .fix =
          "Move the tree to a local disk. If it is on one, its cache may have been cold: record the "
          "build again.",
      .find = find_slow_filesystem,
  };
}

}  // namespace ktrace::analyze
