// That copy_file_range succeeds proves no sharing, so the extents of each round's last copy are listed.
#include "bench/catalog.h"
#include "bench/rigs/copies.h"
#include "bench/rigs/volume.h"

namespace ktrace::bench {
namespace {

constexpr size_t kVolumeBytes = 2048 * kMiB;

std::string case_name(std::string_view type, Way way, size_t mebibytes) {
  return fmt::format("{} {} {} MiB", type, name_of(way), mebibytes);
}

Group copies_on(const Filesystem& filesystem, bool reflinks) {
  const Shared<std::string> volume([=](Site& site) { return mount_volume(site, filesystem, kVolumeBytes); });
  const Shared<std::map<size_t, LargeFile>> sources(
      [](Site& /*site*/) { return std::map<size_t, LargeFile>(); });
  Group group;
  const auto add = [&](Way way, size_t mebibytes) {
    const auto run = [=, copier = Copier(way)](Round& round) mutable {
      const size_t bytes = mebibytes * kMiB;
      const LargeFile& source =
          sources(round).try_emplace(bytes, round.site, volume(round), bytes, true).first->second;
      const Fd copy = copier.copy(round, source);
      // A link's extents are the source's, which a reflink that has just been deleted may still share.
      if (way == Way::link) return;
      const double shared = round.given["shared"] = shared_percent(copy, bytes);
      prove(shared == (reflinks && way == Way::copy_file_range ? 100 : 0),
            "the extents are not shared as they should be");
    };
    group.cases.push_back({case_name(filesystem.type, way, mebibytes), {{Scale::us}}, run});
    if (way == Way::copy_file_range) group.cases.back().figures.push_back({Scale::percent, {}, "shared"});
  };
  for (const Way way : {Way::read_write, Way::sendfile, Way::link}) add(way, 64);
  for (const size_t mebibytes : {1UL, 64UL, 512UL}) add(Way::copy_file_range, mebibytes);
  return group;
}

std::string reflink_answer(const Evidence& it) {
  const auto slope = [&](std::string_view type) {
    return it.ratio(case_name(type, Way::copy_file_range, 512), case_name(type, Way::copy_file_range, 1));
  };
  return fmt::format(
      "512 times the bytes take {} times as long on xfs and {} on btrfs, which share the extents, and {} on "
      "ext4, which copies them.",
      slope("xfs"), slope("btrfs"), slope("ext4"));
}

}  // namespace

Experiment reflink_experiment() {
  return {"reflink",
          "Is a copy O(1) on a reflink filesystem?",
          {copies_on({"xfs", "xfsprogs", {"-q", "-K", "-m", "reflink=1"}, ""}, true),
           copies_on({"btrfs", "btrfs-progs", {"-q", "-K"}, ""}, true),
           copies_on({"ext4", "e2fsprogs", {"-q", "-E", "nodiscard"}, "noinit_itable"}, false)},
          reflink_answer};
}

}  // namespace ktrace::bench
