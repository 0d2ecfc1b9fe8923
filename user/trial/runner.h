// Runs a command once, either timed or recorded, with its output in a log.
//
// A timed run has no probe and no tracer: the kernel's own accounting gives its CPU time. A recorded run is
// made by a child of ktrace, since a recorder starts threads and changes its process for good.
#pragma once

#include <string>

#include "base/handle.h"
#include "record/wrap.h"
#include "trial/variant.h"

namespace ktrace::trial {

struct RunResult {
  int wait_status = 0;
  Nanos wall{}, cpu{};
};

// Both ways of running throw RunInterrupted.
class Runner {
 public:
  Runner(record::SourceRequest source, std::optional<Identity> identity);
  ~Runner();
  Runner(const Runner&) = delete;
  Runner& operator=(const Runner&) = delete;

  RunResult time(const Variant& variant);
  // Into `recording_path`, which replaces the last one. The CPU time is not given.
  RunResult record(const Variant& variant);

  [[nodiscard]] const std::string& folder() const { return folder_; }
  [[nodiscard]] std::string recording_path() const { return folder_ + "/run.db"; }
  // The last few lines that the last run wrote.
  [[nodiscard]] std::vector<std::string> last_output() const;

 private:
  void begin_run();
  [[noreturn]] void become_recorder(const Variant& variant);

  record::SourceRequest source_;
  std::optional<Identity> identity_;
  std::string folder_;
  Fd log_;
  Fd failure_;  // Where a recorder that cannot record leaves the cause and the fix.
};

}  // namespace ktrace::trial
