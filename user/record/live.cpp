#include "record/live.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/signalfd.h>
#include <sys/sysinfo.h>

#include <csignal>

#include "base/text.h"
#include "base/units.h"
#include "capture/start.h"
#include "record/build_files.h"
#include "record/pipeline.h"
#include "record/run.h"
#include "record/textfile.h"
#include "render/warnings.h"

namespace ktrace::record {
namespace {

using namespace std::chrono_literals;

// SIGPIPE and SIGXFSZ are among them, so that neither a closed stderr nor a file size limit kills ktrace.
Fd catch_signals() {
  sigset_t signals{};
  sigemptyset(&signals);
  for (const int number : {SIGTERM, SIGINT, SIGHUP, SIGPIPE, SIGXFSZ}) sigaddset(&signals, number);
  pthread_sigmask(SIG_BLOCK, &signals, nullptr);
  std::signal(SIGCHLD, SIG_DFL);  // Or no failure of --on-rotate would be seen.
  return Fd(signalfd(-1, &signals, SFD_NONBLOCK | SFD_CLOEXEC));
}

PipelineOptions pipeline_options(const LiveOptions& options, const attribute::PackageRules& rules,
                                 Mounts& mounts) {
  return {.arguments = options.source.arguments,
          .rules = rules,
          .host = this_host(mounts, build_files_of_any_user()),
          .commit_every = kLiveCommitEvery,
          .segment_time = options.segment_time,
          .counted_packages = options.source.counted_packages};
}

class LiveRecorder {
 public:
  explicit LiveRecorder(const LiveOptions& options)
      : options_(options),
        signals_(catch_signals()),
        scope_(find_scope(options.scope)),
        first_rules_(attribute::load_package_rules(options.config)),
        folder_(options.folder),
        pipeline_(pipeline_options(options, first_rules_, mounts_),
                  {.on_fact = std::bind_front(&LiveRecorder::package_totals, this),
                   .on_commit = [this](const Run& totals) { report_health(totals, false); },
                   .on_new_segment = std::bind_front(&LiveRecorder::on_new_segment, this)}) {
    start_source();
    if (!options.prometheus.empty())
      textfile_.emplace(options.prometheus, options.most_labels).update(run_, {}, false);
    pipeline_.start_clock();
    folder_.open(run_);
    capture::raise_priority();
    pipeline_.start(folder_);
  }

  [[nodiscard]] std::string description() const {
    const std::string part = join(words_for(scope_), " ");
    return fmt::format("recording {} in {} ({}, detail {})", part.empty() ? "this host" : part.substr(2),
                       options_.folder.path, name_of(run_.source), name_of(run_.detail));
  }

  void record() {
    const Nanos end = options_.duration ? monotonic_now() + *options_.duration : Nanos::max();
    const Run totals = pipeline_.run_until([&](int wake_descriptor, Nanos next_commit) {
      return !wait(wake_descriptor, std::min(next_commit, end)) || monotonic_now() >= end;
    });
    pipeline_.close_source();
    const auto error = pipeline_.stop();
    report_health(totals, true);  // Only now, since the last write may have deleted a segment.
    if (error) say(*error);
  }

 private:
  void start_source() {
    SourceRequest request = options_.source;
    request.capture = first_rules_.with_required_capture(request.capture);
    ChosenSource chosen = choose_source(request, scope_, [this](Event&& event) { pipeline_.apply(event); });
    pipeline_.set_source(std::move(chosen.source));
    run_ = describe_run({"ktrace"}, chosen.kind, chosen.capture, pipeline_.masker());
    // These words are ktrace's own, so they are stored whatever --arguments says.
    run_.command.emplace_back("live");
    for (std::string& word : words_for(scope_))
      pipeline_.masker().mask_name(run_.command.emplace_back(std::move(word)));
    run_.cores = get_nprocs();  // The recorder's own limits are not the builds'.
    run_.warnings = std::move(chosen.notices);
    for (const Warning& notice : run_.warnings) say(render::warning_text(notice));
  }

  void package_totals(const Fact& fact) {
    if (textfile_) textfile_->package_totals().see(fact, monotonic_now());
  }

  void on_new_segment() {
    mounts_ = {};
    if (textfile_) textfile_->package_totals().begin_segment();
  }

  // False if a signal has asked the recorder to stop.
  bool wait(int wake_descriptor, Nanos until) {
    std::array<pollfd, 2> watched = {{{signals_.get(), POLLIN, 0}, {wake_descriptor, POLLIN, 0}}};
    const Nanos timeout = std::clamp<Nanos>(until - monotonic_now(), {}, capture::kDrainEvery);
    poll(watched.data(), watched.size(),
         static_cast<int>(std::chrono::ceil<std::chrono::milliseconds>(timeout).count()));
    for (signalfd_siginfo signal{};
         watched[0].revents != 0 && read(signals_.get(), &signal, sizeof signal) > 0;) {
      if (signal.ssi_signo == SIGHUP) reload();
      if (signal.ssi_signo == SIGTERM || signal.ssi_signo == SIGINT) return false;
    }
    return true;
  }

  void reload() {
    if (options_.config.empty()) return say("there is no --config to reload");
    try {
      attribute::PackageRules rules = attribute::load_package_rules(options_.config);
      pipeline_.source().drain();
      pipeline_.source().update_options(
          supported_capture(run_.source, rules.with_required_capture(options_.source.capture)));
      pipeline_.attributor().set_rules(std::move(rules));
      say("reloaded " + options_.config);
    } catch (const Error& error) {
      say(Error(std::string("the rules stay as they were: ") + error.what(), error.fix()));
    }
  }

  // Updates the Prometheus file, and prints write errors and losses. Losses are printed at most once a
  // minute.
  void report_health(Run totals, bool last) {
    totals.lost.merge(folder_.keeper().losses());
    const auto error = pipeline_.write_error();
    if (error && !paused_ && !last)
      say(Error(error->what(), "recording will resume when the folder can be written again"));
    if (!error && paused_) say("recording has resumed");
    paused_ = error.has_value();
    if (textfile_) {
      textfile_->update(totals,
                        {.segments = run_.segment,
                         .unshipped = folder_.keeper().shipping_failures(),
                         .thinned_unshipped = folder_.keeper().thinned_unshipped(),
                         .can_write = !paused_},
                        last);
    }
    if (!last && monotonic_now() < next_loss_report_) return;
    for (const auto& [reason, events] : totals.lost) {
      const int64_t more = events - std::exchange(reported_losses_[reason], events);
      if (more == 0) continue;
      say(counted(more, "event was", "events were") + " lost: " + std::string(reason_of(reason)));
      next_loss_report_ = monotonic_now() + 1min;
    }
  }

  const LiveOptions& options_;
  Fd signals_;
  Scope scope_;
  attribute::PackageRules first_rules_;
  Nanos next_loss_report_{};
  Losses reported_losses_;
  bool paused_ = false;  // The folder cannot be written.
  Mounts mounts_;
  SegmentFolder folder_;
  std::optional<Textfile> textfile_;
  Pipeline pipeline_;
  Run& run_ = pipeline_.run();
};

}  // namespace

void record_live(const LiveOptions& options, const std::function<void(const std::string&)>& ready) {
  check_request(options.source);
  LiveRecorder recorder(options);
  ready(recorder.description());
  recorder.record();
}

}  // namespace ktrace::record
