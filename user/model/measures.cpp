#include "model/measures.h"

namespace ktrace::inline model {
namespace {

Measures abilities_of(SourceKind source) {
  using enum Measure;
  switch (source) {
    case SourceKind::automatic:
    case SourceKind::bpf:
      return Measures::from_bits(-1);
    case SourceKind::ptrace:
      return {every_process, every_command, queue_time, lookup_counts, call_counts, search_dirs, all_paths};
    case SourceKind::connector:
      return {every_process, queue_time};
    case SourceKind::proc:
      break;
  }
  return {queue_time};
}

}  // namespace

Measures measures_of(Detail detail) {
  using enum Measure;
  switch (detail) {
    case Detail::sampled:
      return {every_process, every_command, queue_time, cause_samples};
    case Detail::light:
      return {every_process, every_command, queue_time, cause_samples, call_estimates};
    case Detail::lookups:
      return {every_process, every_command, queue_time, lookup_counts};
    case Detail::count:
      return {every_process, every_command, queue_time, lookup_counts, call_counts};
    case Detail::full:
      return {every_process, every_command, queue_time, lookup_counts, call_counts, call_times, search_dirs};
    case Detail::process:
      break;
  }
  return {every_process, every_command, queue_time};
}

Measures measures_of(SourceKind source, Detail detail, bool all_paths) {
  Measures wanted = measures_of(detail);
  if (all_paths) wanted.add(Measure::all_paths);
  return Measures::from_bits(wanted.bits() & abilities_of(source).bits());
}

}  // namespace ktrace::inline model
