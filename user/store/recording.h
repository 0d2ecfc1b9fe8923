// One recording as a report sees it: a wrapped command's file, or the segments of one live recorder joined
// together. An image that spans segments is one image here, and a later name replaces an earlier one.
#pragma once

#include <map>
#include <unordered_map>

#include "store/period.h"
#include "store/segment_cache.h"

namespace ktrace::store {

// What a report wants of its recordings.
struct Selection {
  Period period{};
  Tier tier = Tier::processes;  // The finest rows that it has a use for. With `packages`, no job is read.
  // A thinned segment's work counts too, as images that are sums. Otherwise such a segment is left out.
  bool takes_sums = false;
};

// What the user named. One file can be complete by itself, but a series is not without its last segment.
enum class Extent : uint8_t { one_file, series };

// One job as it was recorded, where `Recording::job` gives what it shares with those that are named alike.
struct JobLink {
  Id id = 0, parent = 0;
  uint32_t place = 0;  // Among `Recording::jobs`.
};

class Recording {
 public:
  // The segments are of one series, in order.
  Recording(std::vector<SegmentHandle> segments, const Selection& selection,
            Extent extent = Extent::one_file);

  [[nodiscard]] const std::string& path() const { return segments_.front().path(); }
  // All the segments as one run. Its wall time reaches from the first segment's start to the last one's end,
  // and all times count from that start.
  [[nodiscard]] const Run& run() const { return run_; }
  // Each segment's own run, with only the wall time that lies in the period.
  [[nodiscard]] const std::vector<Run>& runs() const { return runs_; }
  // True if the period begins or ends inside a file. Blame has no times, so it covers the whole of that file.
  [[nodiscard]] bool is_cut() const { return cut_; }

  // No segment is missing, though the last may still be growing, or may have been cut short.
  [[nodiscard]] bool has_all_segments() const { return has_all_segments_; }

  // In order of starting. One that runs across an end of the period has only the work that it did inside.
  void for_each_image(ImageParts parts, const std::function<void(const Image&)>& visit);
  void for_each_blame(const std::function<void(const Blame&)>& visit);
  // A use gives each file by its place, from 0, in the order in which `for_each_file` gives them. Several may
  // be versions of one path.
  void for_each_file(const std::function<void(File&&)>& visit);
  void for_each_file_use(const std::function<void(const StoredFileUse&)>& visit,
                         FileUseParts parts = FileUseParts::files);
  void for_each_dependencies(const std::function<void(const Dependencies&)>& visit);
  // The pieces of one job's curve come in order.
  void for_each_memory_curve(const std::function<void(const MemoryCurve&)>& visit);

  // Jobs that are named alike share one object, whose id is its place among such objects.
  // A job or a package that is missing reads as "(none)", with the id 0.
  [[nodiscard]] const Job& job(Id id) const;
  [[nodiscard]] const std::vector<Job>& jobs() const { return distinct_jobs_; }
  // In order of id, and so each after its parent.
  [[nodiscard]] const std::vector<JobLink>& job_links() const { return job_links_; }
  [[nodiscard]] const JobLink* job_link(Id id) const;
  [[nodiscard]] const Package& package(Id id) const;
  [[nodiscard]] const std::map<Id, Package>& packages() const { return packages_; }
  // Names one run of a package among those of all hosts. Empty for "(none)".
  [[nodiscard]] std::string package_run(Id id) const;

  // Use an image from here only for its names: its counts and times are those of its last segment alone.
  Image image(Id id);
  Compile compile(Id id);
  std::optional<Program> program(Id id);

 private:
  void join_runs();
  void check_for_missing_segments(Extent extent);
  void read_names(bool with_jobs);
  void warn_of_period_edges();
  [[nodiscard]] bool follows_gap(size_t place) const;
  // Makes a piece of an image, from the segment at `place`, into what a report sees. False if that is
  // nothing.
  bool fit_to_period(Image& piece, size_t place);
  template <typename Thing>
  std::optional<Thing> latest(FactKind kind, Id id, std::optional<Thing> (Reader::*read)(Id));

  std::vector<SegmentHandle> segments_;
  Period period_;
  Run run_;
  std::vector<Run> runs_;
  bool cut_ = false, has_all_segments_ = true;
  std::vector<Job> distinct_jobs_;
  std::vector<JobLink> job_links_;
  std::map<Id, Package> packages_;
  std::vector<size_t> whole_segments_;            // The places of those that have not been thinned.
  std::map<FactKind, std::vector<Id>> last_ids_;  // The highest id up to each of those.
  // For what lived through several of them: the last of those, by its place in `whole_segments_`.
  std::map<std::pair<FactKind, Id>, size_t> last_holders_;
};

// The recordings that some paths name, and what is true of those paths as a whole.
struct Recordings : std::vector<std::shared_ptr<Recording>> {
  using vector::vector;

  Warnings warnings;
  bool lacks_files = false;  // A file that may have held work is missing, or could not be read.
  std::optional<Retention> retention;
};

}  // namespace ktrace::store
