// Keeps a file of Prometheus metrics up to date while a host is recorded.
#pragma once

#include <future>

#include "render/prometheus.h"

namespace ktrace::record {

class Textfile {
 public:
  Textfile(std::string path, size_t most_packages) : path_(std::move(path)), package_totals_(most_packages) {}

  PackageTotals& package_totals() { return package_totals_; }

  // `run` holds the totals since the recorder began. The first call throws if the file cannot be written.
  // Later ones write on another thread, and are skipped while it is busy, except for the `last`.
  void update(const Run& run, render::RecorderStatus status, bool last);

 private:
  std::string path_;
  PackageTotals package_totals_;
  bool written_once_ = false;
  bool failing_ = false;  // Owned by the writing thread.
  std::future<void> writing_;
};

}  // namespace ktrace::record
