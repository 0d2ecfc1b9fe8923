// Keeps a file of Prometheus metrics up to date while a host is recorded.
#pragma once

#include <future>

#include "render/prometheus.h"

namespace ktrace::record {

class Textfile {
 public:
  Textfile(std::string path, size_t most_packages) : path_(std::move(path)), tally_(most_packages) {}

  Tally& tally() { return tally_; }

  // `run` holds all since the recorder began. The first call throws if the file cannot be written.
  // Later ones write on another thread, and but for the `last` do nothing while that is busy.
  void update(const Run& run, render::Vitals vitals, bool last);

 private:
  std::string path_;
  Tally tally_;
  bool begun_ = false;
  bool failing_ = false;  // The writing thread's own.
  std::future<void> writing_;
};

}  // namespace ktrace::record
