#include "store/catalog.h"

#include <sys/stat.h>

#include <algorithm>
#include <set>

#include "base/files.h"
#include "base/path.h"
#include "store/listing.h"
#include "store/recording_file.h"

namespace ktrace::store {
namespace {

using Series = std::vector<SegmentHandle>;

// Opens the files of a period, and sorts them into series.
class Catalog {
 public:
  Catalog(const std::vector<std::string>& paths, const Selection& selection, const DamagedFiles& damaged,
          bool checks_all)
      : selection_(selection), damaged_(damaged), checks_all_(checks_all) {
    raise_descriptor_limit();
    for (const ListedFile& file : list_files(paths, selection.period)) {
      try {
        add(open(file), file);
      } catch (const Error& error) {
        if (!file.in_folder) throw;
        skipped_.push_back({file, error});
      }
    }
    if (!has_opened_any_ && !skipped_.empty() && may_hold_work(skipped_[0])) throw Error(skipped_[0].error);
    report_skipped_files();
    report_gaps_at_start();
    report_retention();
  }

  // The warnings and the like, with no recording yet.
  [[nodiscard]] const Recordings& notes() const { return notes_; }

  std::vector<Series> take_series() {
    std::vector<Series> all;
    for (const std::string& id : order_) {
      Series series;
      for (auto& [number, segment] : std::exchange(found_[id], {})) {
        if (selection_.takes_sums || segment.run().tier == Tier::processes)
          series.push_back(std::move(segment));
      }
      if (!series.empty()) all.push_back(std::move(series));
    }
    return all;
  }

 private:
  struct Skipped {
    ListedFile file;
    Error error;
  };

  struct EarlierSegment {
    int64_t number = 0;
    Nanos end{};
    bool rotated = false;
    std::string path;
  };

  // If a recorder has thinned the file since its folder was listed, this gives the summary. Null if it has
  // gone.
  [[nodiscard]] std::shared_ptr<Reader> open(const ListedFile& file) const {
    if (const auto known = damaged_.find(file.path); known != damaged_.end()) throw Error(known->second);
    try {
      std::shared_ptr<Reader> reader = open_reader(file.path, cache_->sums());
      if (checks_all_) reader->check_all();
      return reader;
    } catch (const Error&) {
      if (struct stat status{}; !file.in_folder || lstat(file.path.c_str(), &status) == 0) throw;
    }
    if (!file.name || file.name->tier == Tier::packages) return nullptr;
    ListedFile thinned = file;
    thinned.name->tier = file.name->tier == Tier::processes ? Tier::recipes : Tier::packages;
    thinned.path = path_in_tier(file.path, thinned.name->tier);
    return open(thinned);
  }

  // The finest copy of a segment is kept, and of those the longest, since one may have been made as it grew.
  void add(std::shared_ptr<Reader> reader, const ListedFile& file) {
    if (!reader) return;
    has_opened_any_ = true;
    reads_folder_ |= file.in_folder;
    const Run run = reader->run();
    if (run.is_live() && run.finished) whole_names_.insert(segment_file_name(run));
    if (run.start < selection_.period.since && run.start + run.wall <= selection_.period.since) {
      EarlierSegment& last = last_before_period_[run.id];
      if (run.segment >= last.number) last = {run.segment, run.start + run.wall, run.rotated, file.path};
      return;
    }
    if (run.start >= selection_.period.until) return;
    SegmentHandle next(std::move(reader), cache_);
    if (!found_.contains(run.id)) order_.push_back(run.id);
    SegmentHandle& kept = found_[run.id].try_emplace(run.segment, next).first->second;
    if (std::pair(kept.run().wall, run.tier) < std::pair(run.wall, kept.run().tier)) kept = std::move(next);
  }

  // An empty file may be a copy that has just begun. Another program's file holds no work, and nor does one
  // that was last written before the period, or a bad copy of a segment of which there is a good one.
  [[nodiscard]] bool may_hold_work(const Skipped& skipped) const {
    const auto& [path, in_folder, name] = skipped.file;
    if (name && whole_names_.contains(path_in_tier(base_name(path), Tier::processes))) return false;
    struct stat status {};
    if (stat(path.c_str(), &status) != 0) return true;
    if (!has_wal(path) && since_1970(status.st_mtim) < selection_.period.since) return false;
    constexpr off_t kHeaderBytes = 100;
    const bool foreign = skipped.error.kind() == ErrorKind::not_a_recording && !name &&
                         (!S_ISREG(status.st_mode) || status.st_size >= kHeaderBytes ||
                          (status.st_size > 0 && !read_file(path).value_or("").starts_with("SQLite")));
    return !foreign;
  }

  void report_skipped_files() {
    constexpr size_t kMostNamed = 10;
    std::stable_partition(skipped_.begin(), skipped_.end(),
                          [this](const Skipped& each) { return may_hold_work(each); });
    notes_.lacks_files = !skipped_.empty() && may_hold_work(skipped_[0]);
    for (const Skipped& each : std::span(skipped_).first(std::min(skipped_.size(), kMostNamed)))
      notes_.warnings.push_back({Warning::Kind::file_skipped, {may_hold_work(each)}, {each.error.what()}});
    if (skipped_.size() > kMostNamed)
      notes_.warnings.push_back(
          {Warning::Kind::more_files_skipped, {std::ssize(skipped_) - int64_t{kMostNamed}}});
  }

  // A Recording cannot see that the segment in which the period begins is missing.
  void report_gaps_at_start() {
    for (const auto& [id, last_before] : last_before_period_) {
      const auto series = found_.find(id);
      if (series == found_.end()) {
        if (!last_before.rotated || !reads_folder_) continue;
        notes_.lacks_files = true;
        notes_.warnings.push_back({Warning::Kind::last_segments_missing,
                                   {last_before.end.count(), last_before.number},
                                   {},
                                   last_before.path});
        continue;
      }
      const Run& first = series->second.begin()->second.run();
      if (first.segment == last_before.number + 1 || first.start <= selection_.period.since) continue;
      notes_.lacks_files = true;
      notes_.warnings.push_back({Warning::Kind::segments_missing, {first.segment - last_before.number - 1}});
    }
  }

  void report_retention() {
    std::vector<const Run*> runs;
    for (const auto& [id, series] : found_) {
      for (const auto& [number, segment] : series) {
        if (segment.run().is_live()) runs.push_back(&segment.run());
      }
    }
    if (runs.empty()) return;
    Retention& retention = notes_.retention.emplace();
    std::ranges::sort(runs, {}, &Run::start);
    retention.earlier_deleted =
        reads_folder_ && runs[0]->segment > 1 && runs[0]->start > selection_.period.since;
    for (const Run* run : runs) {
      ++retention.segments[run->tier];
      retention.thinned_unshipped += run->thinned_unshipped ? 1 : 0;
      for (const Tier tier : kTiers) {
        auto& since = retention.since[tier];
        // People are shown whole seconds, and --since with those must not reach into a thinned segment.
        const Nanos start =
            retention.lacking(tier) > 0 ? std::chrono::ceil<std::chrono::seconds>(run->start) : run->start;
        since = run->tier > tier ? std::nullopt : std::optional(since.value_or(start));
      }
    }
    if (const int64_t lacking = retention.lacking(selection_.tier); lacking > 0) {
      notes_.warnings.push_back(
          {Warning::Kind::thinned,
           {static_cast<int64_t>(selection_.tier), lacking,
            retention.since[selection_.tier].value_or(Nanos()).count(), selection_.takes_sums}});
    }
    if (retention.thinned_unshipped > 0)
      notes_.warnings.push_back({Warning::Kind::thinned_unshipped, {retention.thinned_unshipped}});
  }

  const Selection& selection_;
  const DamagedFiles& damaged_;
  bool checks_all_;
  std::shared_ptr<SegmentCache> cache_ = std::make_shared<SegmentCache>(selection_.tier);
  bool has_opened_any_ = false, reads_folder_ = false;
  std::vector<std::string> order_;  // The ids of the series.
  std::map<std::string, std::map<int64_t, SegmentHandle>> found_;
  std::map<std::string, EarlierSegment> last_before_period_;  // By series.
  std::set<std::string> whole_names_;                         // Of the finished segments that were opened.
  std::vector<Skipped> skipped_;
  Recordings notes_;
};

}  // namespace

Recordings open_recordings(const std::vector<std::string>& paths, const Selection& selection,
                           const DamagedFiles& damaged) {
  Catalog catalog(paths, selection, damaged, false);
  Recordings recordings = catalog.notes();
  for (Series& series : catalog.take_series()) {
    const bool named_alone = series.size() == 1 && std::ranges::count(paths, series[0].path()) > 0;
    recordings.push_back(std::make_shared<Recording>(std::move(series), selection,
                                                     named_alone ? Extent::one_file : Extent::series));
  }
  return recordings;
}

Segments open_segments(const std::vector<std::string>& paths, const Selection& selection) {
  const DamagedFiles none;
  Catalog catalog(paths, selection, none, true);
  Segments segments{{}, catalog.notes().warnings};
  for (Series& series : catalog.take_series()) std::ranges::move(series, std::back_inserter(segments.files));
  return segments;
}

}  // namespace ktrace::store
