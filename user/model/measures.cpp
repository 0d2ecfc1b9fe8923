#include "model/measures.h"

#include "model/architecture.h"

namespace ktrace::inline model {
namespace {

Measures abilities_of(SourceKind source) {
  using enum Measure;
  switch (source) {
    case SourceKind::automatic:
    case SourceKind::bpf:
      return Measures::from_bits(-1);
    case SourceKind::ptrace:
      return {every_process, every_command, queue_time, lookup_counts, call_counts, search_dirs,
              all_paths,     job_tree,      files,      memory,        oom_kills};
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
  const auto with = [](Measures more) {
    constexpr Measures kAlways = {every_process, every_command, queue_time, job_tree, oom_kills};
    return Measures::from_bits(kAlways.bits() | more.bits());
  };
  switch (detail) {
    case Detail::sampled:
      return with({memory, cause_samples});
    case Detail::light:
      return with({memory, cause_samples, call_estimates});
    case Detail::lookups:
      return with({memory, lookup_counts});
    case Detail::count:
      return with({memory, lookup_counts, call_counts});
    case Detail::full:
      return with({memory, lookup_counts, call_counts, call_times, search_dirs, files, mappings});
    case Detail::process:
      break;
  }
  return with({});
}

Measures measures_of(SourceKind source, Detail detail, bool all_paths) {
  Measures wanted = measures_of(detail);
  if (all_paths) wanted.add(Measure::all_paths);
  if (!kHasFaultTracepoint) wanted.remove(Measure::mappings);
  if (source == SourceKind::ptrace) wanted.add(Measure::memory);  // It polls, and so needs no hook.
  return Measures::from_bits(wanted.bits() & abilities_of(source).bits());
}

}  // namespace ktrace::inline model
