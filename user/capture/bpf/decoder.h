// Turns the probes' records into events. It touches no kernel, so tests can feed it any bytes.
#pragma once

#include <functional>
#include <string>
#include <string_view>
#include <unordered_map>

#include "capture/bpf/usage_reader.h"

namespace ktrace {

class Decoder {
 public:
  // `saw_make` gets the record of each exec of a make, before its event is passed on.
  using MakeSeen = std::function<void(const kt_header&, const kt_exec&, const Executed&)>;

  Decoder(CaptureOptions options, const Calibration& calibration, EventSink sink, MakeSeen saw_make);

  void decode(std::string_view record);

  [[nodiscard]] Health health() const;
  [[nodiscard]] const FaultBudget& fault_budget() const { return usage_.fault_budget(); }

 private:
  void emit(const kt_header& header, decltype(Event::what)&& what) const;
  void decode_fork(const kt_event& event, std::string_view text);
  void decode_exec(const kt_event& event, std::string_view text);
  void decode_lookup(const kt_event& event, std::string_view text);
  void decode_usage(std::string_view record);

  CaptureOptions options_;
  UsageReader usage_;
  EventSink sink_;
  MakeSeen saw_make_;
  std::unordered_map<ProcessKey, std::string> strings_;  // Of execs whose own record is still to come.
  kt_event event_{};
  int64_t malformed_ = 0;
  int64_t cut_paths_ = 0;
};

}  // namespace ktrace
