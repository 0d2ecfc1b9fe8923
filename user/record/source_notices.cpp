#include "record/source_notices.h"

namespace ktrace::record {

std::optional<Warning> limits_of(SourceKind kind, const CaptureOptions& capture) {
  if (kind == SourceKind::connector) return Warning{Warning::Kind::connector_limits};
  if (kind == SourceKind::proc) return Warning{Warning::Kind::polling_limits, {capture.poll_ms}};
  if (kind != SourceKind::ptrace) return std::nullopt;
  return Warning{Warning::Kind::ptrace_limits,
                 {measures_of(capture.detail).has(Measure::lookup_counts), capture.seccomp}};
}

void explain_names(ChosenSource& chosen, const std::string& uprobes_refused) {
  const CaptureOptions& capture = chosen.capture;
  if (chosen.needs_fragment) {
    chosen.notices.push_back({Warning::Kind::named_by_fragment, {}, {uprobes_refused}});
  } else if (capture.names == NameMethod::infer && !measures_of(capture.detail).has(Measure::lookup_counts)) {
    chosen.notices.push_back(
        {Warning::Kind::inference_needs_calls, {}, {std::string(name_of(capture.detail))}});
  }
}

void explain_live_names(ChosenSource& chosen, const std::string& uprobes_refused) {
  if (chosen.kind != SourceKind::bpf) {
    chosen.notices.push_back({Warning::Kind::live_without_bpf});
  } else if (!uprobes_refused.empty() || chosen.capture.names == NameMethod::infer) {
    const bool can_infer = measures_of(chosen.capture.detail).has(Measure::lookup_counts);
    chosen.notices.push_back({Warning::Kind::live_names_inferred, {can_infer}, {uprobes_refused}});
  }
}

}  // namespace ktrace::record
