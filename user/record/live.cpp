#include "record/live.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/sysinfo.h>

#include <csignal>

#include "attribute/attributor.h"
#include "base/mounts.h"
#include "base/text.h"
#include "base/units.h"
#include "capture/start.h"
#include "record/build_files.h"
#include "record/run.h"
#include "record/spool.h"
#include "record/textfile.h"
#include "render/warnings.h"

namespace ktrace::record {
namespace {

using namespace std::chrono_literals;

// A kill loses what has come since the last of these.
constexpr auto kLiveCommitEvery = 1s;

// A log that nobody reads must not end the recording, nor a limit on the size of files.
Fd catch_signals() {
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // Or no failure of --on-rotate would be seen.
  return Fd(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
}

// Losses and overhead count from the recorder's start, but a segment holds only its own.
Run less(Run run, const Run& earlier) {
  for (const auto& [reason, events] : earlier.lost) run.lost[reason] -= events;
  if (run.overhead) *run.overhead -= earlier.overhead.value_or(Nanos());
  return run;
}

class Recorder {
 public:
  explicit Recorder(const LiveOptions& options)
      : options_(options), signals_(catch_signals()), scope_(find_scope(options.scope)) {
    attribute::PackageRules rules = attribute::load_package_rules(options.config);
    folder_.emplace(options.folder);
    start_source(rules);
    if (!options.prometheus.empty())
      textfile_.emplace(options.prometheus, options.most_labels).update(run_, {}, false);
    host_at_segment_start_ = capture::read_host_time();
    origin_ = monotonic_now();
    run_.start = calendar_now();
    run_.segment = 1;
    folder_->write({}, run_);
    capture::raise_priority();
    spool_.emplace(
        Spool::Destination{std::bind_front(&SegmentFolder::write, &*folder_), [this] { folder_->close(); }},
        run_, std::nullopt);
    // It reads no @file: any user could have it open what they cannot, or wait for ever.
    attributor_.emplace(origin_, std::bind_front(&Recorder::keep, this),
                        attribute::BuildFiles{.response = {}, .piece = read_build_file},
                        blame_options(capture_, mounts_), std::move(rules),
                        mask_options(options.source.arguments));
    source_->rescan();
  }

  [[nodiscard]] std::string description() const {
    const std::string part = join(words_for(scope_), " ");
    return fmt::format("recording {} in {} ({}, detail {})", part.empty() ? "this host" : part.substr(2),
                       options_.folder.path, name_of(run_.source), name_of(run_.detail));
  }

  void record() {
    const Nanos end = options_.duration ? monotonic_now() + *options_.duration : Nanos::max();
    const Nanos period = std::min<Nanos>(kLiveCommitEvery, options_.segment_time);
    for (Nanos next_commit{}; wait(std::min(next_commit, end)) && monotonic_now() < end;) {
      source_->drain();
      if (monotonic_now() < next_commit) continue;
      next_commit = monotonic_now() + period;
      source_->rescan();
      tell_of(commit(false), false);
    }
    source_->finish();
    const Run whole = commit(true);
    source_.reset();
    const auto failure = spool_->stop();
    tell_of(whole, true);  // Only now, since the last write may have deleted a segment.
    if (failure) say(*failure);
  }

 private:
  void start_source(const attribute::PackageRules& rules) {
    SourceWish wish = options_.source;
    wish.capture = rules.with_required_capture(wish.capture);
    Chosen chosen = choose_source(wish, scope_, [this](Event&& event) { attributor_->apply(event); });
    source_ = std::move(chosen.source);
    kind_ = chosen.kind;
    capture_ = std::move(chosen.capture);
    std::vector<std::string> command = {"ktrace", "live"};
    std::ranges::move(words_for(scope_), std::back_inserter(command));
    run_ = describe_run(command, kind_, capture_, attribute::Arguments::all);
    run_.cores = get_nprocs();  // The recorder's own limits are not the builds'.
    run_.warnings = std::move(chosen.notices);
    for (const Warning& notice : run_.warnings) say(render::warning_text(notice));
  }

  void keep(Fact&& fact) {
    if (textfile_) textfile_->tally().see(fact, monotonic_now());
    spool_->push(std::move(fact));
  }

  // False if it has been told to stop.
  bool wait(Nanos until) {
    std::array<pollfd, 2> watched = {{{signals_.get(), POLLIN, 0}, {source_->wake_descriptor(), POLLIN, 0}}};
    const Nanos patience = std::clamp<Nanos>(until - monotonic_now(), {}, capture::kDrainEvery);
    poll(watched.data(), watched.size(),
         static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(patience).count()));
    for (signalfd_siginfo news{}; watched[0].revents != 0 && read(signals_.get(), &news, sizeof news) > 0;) {
      if (news.ssi_signo == SIGHUP) reload();
      if (news.ssi_signo == SIGTERM || news.ssi_signo == SIGINT) return false;
    }
    return true;
  }

  void reload() {
    if (options_.config.empty()) return say("there is no --config to reload");
    try {
      attribute::PackageRules rules = attribute::load_package_rules(options_.config);
      source_->drain();
      source_->update_options(within_reach(kind_, rules.with_required_capture(options_.source.capture)));
      attributor_->set_rules(std::move(rules));
      say("reloaded " + options_.config);
    } catch (const Error& error) {
      say(Error(std::string("the rules stay as they were: ") + error.what(), error.fix()));
    }
  }

  // Gives the run with all its losses and overhead since the recorder began.
  Run commit(bool last) {
    const bool has_room = publish_live(*attributor_, *spool_, last);
    const Nanos now = monotonic_now();
    Run whole = run_;
    whole.wall = now - origin_ - run_.offset;
    add_health(whole, source_->health());
    whole.lost.merge(spool_->losses());
    add_gaps(whole, *attributor_);
    add_stolen_time(whole, host_at_segment_start_);
    const bool rotate =
        !last && has_room && (whole.wall >= options_.segment_time || folder_->is_full(run_.segment));
    whole.finished = last || rotate;
    whole.rotated = rotate;
    spool_->commit(less(whole, at_last_rotation_));
    if (rotate) begin_segment(now, whole);
    return whole;
  }

  void begin_segment(Nanos now, const Run& whole) {
    at_last_rotation_ = whole;
    ++run_.segment;
    run_.offset = now - origin_;
    run_.start = calendar_now() - (monotonic_now() - now);
    run_.costs = whole.costs;
    host_at_segment_start_ = capture::read_host_time();
    mounts_ = {};
    spool_->commit(run_);
    if (textfile_) textfile_->tally().begin_segment();
    spool_->refresh(true, [&](bool /*after_loss*/) {
      attributor_->begin_segment(now);
      attributor_->repeat();
      attributor_->publish(false);
    });
    spool_->commit(run_);
  }

  // Says what an operator must know, without flooding the log.
  void tell_of(Run whole, bool last) {
    whole.lost.merge(folder_->losses());
    const auto trouble = spool_->trouble();
    if (trouble && !in_trouble_ && !last)
      say(Error(trouble->what(), "recording will resume when the folder can be written again"));
    if (!trouble && in_trouble_) say("recording has resumed");
    in_trouble_ = trouble.has_value();
    if (textfile_) textfile_->update(whole, {{}, 0, run_.segment, folder_->unshipped(), !in_trouble_}, last);
    if (!last && monotonic_now() < next_word_of_loss_) return;
    for (const auto& [reason, events] : whole.lost) {
      const int64_t more = events - std::exchange(told_losses_[reason], events);
      if (more == 0) continue;
      say(counted(more, "event was", "events were") + " lost: " + std::string(reason_of(reason)));
      next_word_of_loss_ = monotonic_now() + 1min;
    }
  }

  const LiveOptions& options_;
  Fd signals_;
  Scope scope_;
  SourceKind kind_ = SourceKind::bpf;
  CaptureOptions capture_;
  Run run_, at_last_rotation_;
  Nanos origin_{}, next_word_of_loss_{};
  Losses told_losses_;
  bool in_trouble_ = false;
  std::optional<capture::HostTime> host_at_segment_start_;
  Mounts mounts_;
  std::optional<SegmentFolder> folder_;
  std::optional<Textfile> textfile_;
  std::optional<Spool> spool_;
  std::optional<attribute::Attributor> attributor_;
  std::unique_ptr<Source> source_;
};

}  // namespace

void record_live(const LiveOptions& options, const std::function<void(const std::string&)>& ready) {
  check_wish(options.source);
  Recorder recorder(options);
  ready(recorder.description());
  recorder.record();
}

}  // namespace ktrace::record
