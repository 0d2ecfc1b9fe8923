// Loads the BPF programs that a level of detail needs, and attaches them.
#pragma once

#include <memory>
#include <optional>
#include <string>
#include <vector>

#include "abi.h"
#include "capture/bpf/link.h"
#include "model/source.h"
#include "windows_abi.h"

struct ktrace_bpf;

namespace ktrace::capture {

inline bool wants_uprobes(const CaptureOptions& options) {
  return options.names == NameMethod::automatic || options.names == NameMethod::uprobe;
}

class Probes {
 public:
  // Loads the programs, but attaches none. Throws if the kernel refuses.
  Probes(const CaptureOptions& options, const std::optional<Scope>& scope);

  // Changes whether an exec is reported with its environment and its cgroup.
  void update_options(const CaptureOptions& options);

  void attach(Nanos sample_period);

  // Starts or pauses the timing of minor faults, which `attach` leaves paused.
  void time_minor_faults(bool wanted);

  // The most minor faults that any one CPU has had while they were being timed, since the last call.
  int64_t take_faults_while_timing();

  // Makes the probes send each step of a search anew. lookup_steps.h says why.
  void set_step_generation(__u64 generation);

  [[nodiscard]] bool times_faults() const { return measures_.has(Measure::call_times) && !untimed_faults_; }
  // Why faults are not timed, at a level of detail that should time them.
  [[nodiscard]] const std::optional<Warning>& untimed_faults() const { return untimed_faults_; }

  // For --detail light. These three may be called on any thread. The link is null if the kernel refuses.
  [[nodiscard]] Link attach_window_hook() const;
  [[nodiscard]] volatile kt_windows& windows() const;
  // The most that the latest window has been lengthened by, on any CPU.
  [[nodiscard]] Nanos window_delay() const;

  // The programs and maps that other files use directly.
  [[nodiscard]] bpf_program* sample_program() const;
  [[nodiscard]] bpf_program* uprobe_program() const;
  [[nodiscard]] bpf_program* multi_uprobe_program() const;
  [[nodiscard]] int ring_descriptor() const;
  [[nodiscard]] uint32_t ring_bytes() const;
  [[nodiscard]] int task_map_descriptor() const;

  // Events that the probes could not deliver, by the reason.
  [[nodiscard]] Losses losses() const;

  // The number of programs that were not traced, because they ran as another user or group while ktrace had
  // only file capabilities.
  [[nodiscard]] int64_t others_programs() const;

  // A kt_usage, with only its used slots, for each traced thread that is alive.
  [[nodiscard]] std::optional<std::string> snapshot() const;

  // Starts tracing the tasks of the scope that are not yet traced.
  void search();

 private:
  void attach_major_fault_timing();
  void keep(std::vector<Link> links);

  Measures measures_;
  std::optional<Warning> untimed_faults_;
  std::unique_ptr<ktrace_bpf, void (*)(ktrace_bpf*)> skeleton_;
  std::vector<bpf_program*> tracepoints_;
  std::vector<Link> links_, minor_fault_links_;
  std::vector<__u64> fault_samples_;  // On each CPU, as last read.
};

// Marks a process for tracing, by giving it task-local storage. Nothing is reported until its next exec.
class TracedTask {
 public:
  TracedTask(const Probes& probes, pid_t pid);

  [[nodiscard]] kt_task read() const;
  void remove();

 private:
  int map_;
  Fd task_;  // A pidfd identifies the task in any pid namespace.
};

}  // namespace ktrace::capture
