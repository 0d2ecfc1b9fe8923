// Measures copies on filesystems with and without reflinks. A successful copy_file_range does not prove that
// extents are shared, so the extents of each round's last copy are listed.
#include "bench/catalog.h"
#include "bench/fixtures/copies.h"
#include "bench/fixtures/loop_volume.h"

namespace ktrace::bench {
namespace {

constexpr size_t kVolumeBytes = 2048 * kMiB;

std::string case_name(std::string_view type, CopyMethod method, size_t mebibytes) {
  return fmt::format("{} {} {} MiB", type, name_of(method), mebibytes);
}

Group copies_on(const Filesystem& filesystem, bool reflinks) {
  const LazyFixture<std::string> volume(
      [=](BenchContext& context) { return mount_volume(context, filesystem, kVolumeBytes); });
  const LazyFixture<std::map<size_t, LargeFile>> sources(
      [](BenchContext& /*context*/) { return std::map<size_t, LargeFile>(); });
  Group group;
  const auto add = [&](CopyMethod method, size_t mebibytes) {
    const auto run = [=, copier = Copier(method)](Round& round) mutable {
      const size_t bytes = mebibytes * kMiB;
      const LargeFile& source =
          sources(round).try_emplace(bytes, round.context, volume(round), bytes, true).first->second;
      const Fd copy = copier.copy(round, source);
      // A link's extents are the source's, which a reflink that has just been deleted may still share.
      if (method == CopyMethod::link) return;
      const double shared = round.values["shared"] = shared_percent(copy, bytes);
      verify(shared == (reflinks && method == CopyMethod::copy_file_range ? 100 : 0),
             "the extents are not shared as they should be");
    };
    group.cases.push_back({case_name(filesystem.type, method, mebibytes), {{Scale::us}}, run});
    if (method == CopyMethod::copy_file_range)
      group.cases.back().figures.push_back({Scale::percent, {}, "shared"});
  };
  for (const CopyMethod method : {CopyMethod::read_write, CopyMethod::sendfile, CopyMethod::link})
    add(method, 64);
  for (const size_t mebibytes : {1UL, 64UL, 512UL}) add(CopyMethod::copy_file_range, mebibytes);
  return group;
}

std::string reflink_answer(const Measurements& it) {
  const auto slope = [&](std::string_view type) {
    return it.ratio(case_name(type, CopyMethod::copy_file_range, 512),
                    case_name(type, CopyMethod::copy_file_range, 1));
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
