// Keeps a file of Prometheus metrics up to date while a host is recorded.
#pragma once

#include <future>

#include "render/prometheus.h"

namespace ktrace::record {

class Textfile {
 public:
  Textfile(std::string path, size_t most_packages) : path_(std::move(path)), package_totals_(most_packages) {}

  PackageTotals& package_totals() { return package_totals_; }

  // Call it after every commit. `run` holds the totals since the recorder began, except that its peak memory
  // and OOM kills are those of its segment. The first call throws if the file cannot be written. Later ones
  // write on another thread, and are skipped while it is busy, except for the `last`.
  void update(const Run& run, render::RecorderStatus status, bool last);

 private:
  void track_memory(const Run& run);

  std::string path_;
  PackageTotals package_totals_;
  int64_t segment_ = 0;
  int64_t peak_bytes_ = 0, oom_kills_ = 0;  // Of `segment_`.
  // A segment's last figures stand in the file for a second, too briefly for a scrape, so its peak is kept
  // through the next.
  int64_t previous_peak_bytes_ = 0;
  int64_t earlier_oom_kills_ = 0;  // Of all the segments before.
  bool written_once_ = false;
  bool failing_ = false;  // Owned by the writing thread.
  std::future<void> writing_;
};

}  // namespace ktrace::record
