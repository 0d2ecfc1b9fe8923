// Loads the BPF programs that a level of detail needs, and attaches them.
#pragma once

#include <vector>

#include "abi.h"
#include "capture/bpf/link.h"
#include "model/source.h"

struct ktrace_bpf;

namespace ktrace::capture {

class Probes {
 public:
  Probes(const CaptureOptions& options, const std::optional<Scope>& scope);

  void update_options(const CaptureOptions& options);

  void attach(Nanos sample_period);

  // Starts or pauses the timing of minor faults, which `attach` leaves paused.
  void time_minor_faults(bool wanted);

  [[nodiscard]] bool times_faults() const { return detail_ == Detail::full && !untimed_faults_; }
  // Why not, at the detail that should.
  [[nodiscard]] const std::optional<Warning>& untimed_faults() const { return untimed_faults_; }

  [[nodiscard]] bpf_program* program(const char* name) const;
  [[nodiscard]] int map(const char* name) const;

  // Events that the probes could not deliver, by the reason.
  [[nodiscard]] Losses losses() const;

  // Those that were not watched, since our privilege is borrowed and they ran with another's rights.
  [[nodiscard]] int64_t others_programs() const;

  // A kt_usage, with only its used slots, for each traced thread that is alive.
  [[nodiscard]] std::optional<std::string> snapshot() const { return iterate("snapshot"); }

  // Takes up the tasks of the scope that are not yet traced.
  void search();

 private:
  [[nodiscard]] std::optional<std::string> iterate(const char* name) const;
  void attach_tracepoint(const char* name);
  void keep(std::vector<Link> links);

  Detail detail_;
  std::optional<Warning> untimed_faults_;
  std::unique_ptr<ktrace_bpf, void (*)(ktrace_bpf*)> skeleton_;
  std::vector<Link> links_, minor_fault_links_;
};

// Marks a process for tracing. Nothing of it is reported before its next exec.
class TracedTask {
 public:
  TracedTask(const Probes& probes, pid_t pid);

  [[nodiscard]] kt_task read() const;
  void remove();

 private:
  int map_;
  Fd task_;  // A pidfd names the task whatever pid namespace we are in.
};

}  // namespace ktrace::capture
