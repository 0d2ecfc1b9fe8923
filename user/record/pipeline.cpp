#include "record/pipeline.h"

#include <algorithm>
#include <utility>

namespace ktrace::record {
namespace {

void add_source_health(Run& run, SourceHealth health) {
  run.lost = std::move(health.lost);
  std::erase_if(run.lost, [](const auto& loss) { return loss.second == 0; });
  run.costs = health.costs;
  run.overhead = health.overhead;
  std::ranges::move(health.warnings, std::back_inserter(run.warnings));
}

// Warns of what was cut, or read too late.
void add_attribution_warnings(Run& run, attribute::Attributor& attributor) {
  const track::Tracker& tracker = attributor.tracker();
  for (const std::string& client : attributor.server_clients())
    run.warnings.push_back({Warning::Kind::server_client, {}, {client}});
  if (tracker.cut_commands() > 0)
    run.warnings.push_back({Warning::Kind::commands_cut, {tracker.cut_commands(), track::kStoredArgvBytes}});
  if (tracker.unknown_directories() > 0)
    run.warnings.push_back({Warning::Kind::directories_unknown, {tracker.unknown_directories()}});
  // BPF misses only a peak below an earlier one of the same process, and polling reads none.
  if (tracker.unread_peaks() > 0 && run.source != SourceKind::bpf && run.source != SourceKind::proc)
    run.warnings.push_back({Warning::Kind::peaks_unread, {tracker.unread_peaks()}});
}

void add_memory(Run& run, const attribute::Attributor& attributor) {
  if (const auto peak = attributor.memory().peak()) {
    run.peak_memory_bytes = peak->bytes;
    run.peak_memory_time = peak->time;
  }
  if (run.measured.has(Measure::oom_kills)) run.oom_kills = attributor.oom_kills();
  std::ranges::copy(attributor.oom_warnings(), std::back_inserter(run.warnings));
}

attribute::FileScope file_scope_of(const Run& run, const PipelineOptions& options) {
  using enum attribute::FileScope;
  return !run.measured.has(Measure::files) || options.for_comparison ? none : run.is_live() ? builds : all;
}

// Losses and overhead count from the recording's start, but a segment stores only its own.
Run segment_share(Run totals, const Run& before_segment) {
  for (const auto& [reason, events] : before_segment.lost) totals.lost[reason] -= events;
  if (totals.overhead) *totals.overhead -= before_segment.overhead.value_or(Nanos());
  return totals;
}

}  // namespace

Pipeline::Pipeline(PipelineOptions options, PipelineHooks hooks)
    : options_(std::move(options)),
      hooks_(std::move(hooks)),
      masker_({options_.arguments, options_.host.path_exists}) {}

Nanos Pipeline::start_clock(std::optional<Nanos> origin) {
  origin_ = origin.value_or(source_->now());
  run_.start = source_->calendar_time();
  run_.segment = options_.segment_time ? 1 : 0;
  return origin_;
}

void Pipeline::start(Destination& destination) {
  destination_ = &destination;
  spool_.emplace(destination, run_, options_.spool);
  const attribute::BlameOptions blame{run_.measured.has(Measure::search_dirs) && !options_.for_comparison,
                                      run_.measured.has(Measure::all_paths), options_.host.find_mount};
  attributor_.emplace(origin_, std::bind_front(&Pipeline::on_fact, this), options_.host.files, blame,
                      options_.rules, masker_, file_scope_of(run_, options_));
  attributor_->packager().count_packages(options_.counted_packages);
  counts_all_calls_ = !options_.counted_packages.empty() && !run_.is_live();
  if (run_.is_live()) source_->rescan();
}

void Pipeline::follow_counted_packages() {
  const bool wanted = attributor_->packager().take_wish_to_count();
  if (std::exchange(counts_all_calls_, wanted) != wanted) source_->count_all_calls(wanted);
}

void Pipeline::on_fact(Fact&& fact) {
  if (hooks_.on_fact) hooks_.on_fact(fact);
  if (publishing_) {
    spool_->force(std::move(fact));
  } else if (!spool_->push(std::move(fact))) {
    needs_repeat_ = true;
  }
}

Run Pipeline::run_until(const StopRule& should_stop) {
  Nanos next_commit = options_.commit_every ? Nanos() : Nanos::max();
  while (true) {
    const bool stopping = should_stop(source_->wake_descriptor(), next_commit);
    source_->drain();
    if (stopping) break;
    follow_counted_packages();
    if (source_->now() < next_commit) continue;
    next_commit =
        source_->now() + std::min(*options_.commit_every, options_.segment_time.value_or(Nanos::max()));
    if (run_.is_live()) {
      source_->rescan();
      attributor_->tracker().note_cpu_readings(source_->now());
    }
    const Run totals = commit(false);
    if (hooks_.on_commit) hooks_.on_commit(totals);
  }
  source_->finish();
  return commit(true);
}

// While the spool is full, the live processes are not published, and so the segment cannot end either.
Run Pipeline::commit(bool last) {
  const bool published = last || spool_->has_room();
  if (published) publish_live_state(last);
  const Nanos now = source_->now();
  Run totals = totals_at(now);
  totals.rotated = run_.is_live() && published && !last &&
                   (totals.wall >= *options_.segment_time || destination_->is_full(run_.segment));
  totals.finished = last || totals.rotated;
  if (hooks_.annotate) hooks_.annotate(totals);
  spool_->commit(segment_share(totals, totals_before_segment_));
  if (totals.rotated) begin_segment(now, totals);
  return totals;
}

void Pipeline::publish_live_state(bool last) {
  publishing_ = true;
  if (std::exchange(needs_repeat_, false)) attributor_->repeat();
  attributor_->publish(source_->now(), last);
  publishing_ = false;
}

Run Pipeline::totals_at(Nanos now) {
  Run totals = run_;
  totals.wall = now - origin_ - run_.offset;
  add_source_health(totals, source_->health());
  totals.lost.insert(spool_->losses().begin(), spool_->losses().end());
  if (options_.for_comparison) return totals;
  add_attribution_warnings(totals, *attributor_);
  add_memory(totals, *attributor_);
  return totals;
}

void Pipeline::begin_segment(Nanos now, const Run& totals) {
  totals_before_segment_ = totals;
  ++run_.segment;
  run_.offset = now - origin_;
  run_.start = source_->calendar_time() - (source_->now() - now);
  run_.costs = totals.costs;
  spool_->commit(run_);
  if (hooks_.on_new_segment) hooks_.on_new_segment();
  attributor_->begin_segment(now);
  needs_repeat_ = true;
  publish_live_state(false);
  spool_->commit(run_);
}

}  // namespace ktrace::record
