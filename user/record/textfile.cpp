#include "record/textfile.h"

#include <sys/resource.h>

#include <algorithm>
#include <sstream>
#include <utility>

#include "base/error.h"
#include "base/files.h"
#include "store/recording_file.h"

namespace ktrace::record {
namespace {

void add_recorder_usage(render::RecorderStatus& status) {
  rusage usage{};
  getrusage(RUSAGE_SELF, &usage);
  status.cpu = cpu_of(usage);
  status.peak_bytes = usage.ru_maxrss * 1024;
}

}  // namespace

void Textfile::track_memory(const Run& run) {
  if (std::exchange(segment_, run.segment) != run.segment) {
    previous_peak_bytes_ = peak_bytes_;
    earlier_oom_kills_ += oom_kills_;
  }
  peak_bytes_ = run.peak_memory_bytes.value_or(0);
  oom_kills_ = run.oom_kills.value_or(0);
}

void Textfile::update(const Run& run, render::RecorderStatus status, bool last) {
  track_memory(run);  // Also when the write is skipped: these may be the segment's last figures.
  if (writing_.valid() && !last && writing_.wait_for(Nanos()) != std::future_status::ready) return;
  if (writing_.valid()) writing_.get();
  Meta meta;
  meta.recordings = {run};
  meta.losses = run.lost;
  for (const auto& [reason, events] : run.lost) meta.lost += events;
  if (run.overhead) meta.overhead_s = to_seconds(*run.overhead);
  if (run.measured.has(Measure::memory)) meta.peak_memory_bytes = std::max(previous_peak_bytes_, peak_bytes_);
  if (run.measured.has(Measure::oom_kills)) meta.oom_kills = earlier_oom_kills_ + oom_kills_;
  add_recorder_usage(status);
  std::ostringstream text;
  render::write_prometheus(text, package_totals_, meta, status);
  if (!std::exchange(written_once_, true)) {
    store::refuse_to_overwrite_recording(path_, "give --prometheus another file");
    return replace_file(path_, text.str());
  }
  writing_ = std::async(std::launch::async, [this, text = text.str()] {
    try {
      replace_file(path_, text);
      failing_ = false;
    } catch (const Error& error) {
      if (!std::exchange(failing_, true)) say(error);
    }
  });
}

}  // namespace ktrace::record
