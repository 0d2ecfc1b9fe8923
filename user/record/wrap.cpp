#include "record/wrap.h"

#include <fmt/format.h>

#include <cstdlib>

#include "capture/start.h"
#include "record/build_files.h"
#include "record/file_destination.h"
#include "record/fragment_file.h"
#include "record/pipeline.h"
#include "record/run.h"
#include "record/signal_relay.h"
#include "render/warnings.h"
#include "store/history.h"
#include "store/reader.h"
#include "store/recording_file.h"

namespace ktrace::record {
namespace {

PipelineOptions pipeline_options(const WrapOptions& options, Mounts& mounts) {
  return {.arguments = options.source.arguments,
          .rules = options.rules,
          .host = this_host(mounts, build_files_as(options.identity)),
          .spool = {.owner = options.identity},
          .commit_every = kWrapCommitEvery,
          .counted_packages = options.source.counted_packages};
}

// The wrapped command and its recording, from the loading of the probes to the last commit.
class WrappedCommand {
 public:
  explicit WrappedCommand(const WrapOptions& options)
      : options_(options),
        command_(options.command, options.identity, options.launch),
        relay_(command_.pid()),
        pipeline_(pipeline_options(options, mounts_),
                  {.annotate = std::bind_front(&WrappedCommand::annotate, this)}) {}

  WrappedCommand(const WrappedCommand&) = delete;
  WrappedCommand& operator=(const WrappedCommand&) = delete;

  // If the command never started, this puts the earlier recording back, with the user's rights.
  ~WrappedCommand() {
    pipeline_.close_source();
    const ScopedFileIdentity acting(options_.identity);
    pipeline_.stop();
    output_.reset();
  }

  void start() {
    start_source();
    {
      const ScopedFileIdentity acting(options_.identity);
      path_ = options_.output.empty() ? store::new_run_path(options_.identity) : options_.output;
      output_.emplace(path_).open(run_);
    }
    capture::raise_priority();
    const Nanos origin = pipeline_.start_clock();
    pipeline_.start(*output_);
    command_.check_alive();
    apply({kFirstProcess, command_.pid(), origin, Forked{}});
    command_.release(fragment_ ? fragment_->variable() : "");
    const ScopedFileIdentity acting(options_.identity);
    output_->file().keep();
  }

  WrapResult finish() {
    try {
      pipeline_.run_until([this](int wake_descriptor, Nanos /*next_commit*/) {
        run_.wait_status = relay_.wait(wake_descriptor, capture::kDrainEvery);
        return run_.wait_status.has_value();
      });
    } catch (const std::exception& error) {
      say(fmt::format("recording stopped, and the build goes on: {}", error.what()));
      pipeline_.close_source();
    }
    while (!run_.wait_status) run_.wait_status = relay_.wait(-1, capture::kDrainEvery);
    if (const auto error = pipeline_.stop()) say(*error);
    try {
      keep_recording();
    } catch (const Error& error) {
      say(Error("the build removed " + path_ + ", and the recording is lost: " + error.what(), error.fix()));
      return {*run_.wait_status, "", false};
    }
    if (in_history_ && options_.identity) store::link_run(path_);
    return {*run_.wait_status, path_, in_history_};
  }

 private:
  void keep_recording() {
    const ScopedFileIdentity acting(options_.identity);
    if (!output_->file().still_there()) restore_recording();
    if (in_history_) store::prune_history(path_);
  }

  // The build has deleted, moved or replaced the file, as `git clean` and `git stash -u` do.
  void restore_recording() {
    try {
      path_ = output_->file().absolute_path();
      if (is_this_recording(path_)) store::remove_recording(path_);
      output_->file().copy_to(path_);
    } catch (const Error& error) {
      const std::string spare = store::new_run_path(options_.identity);
      output_->file().copy_to(spare);
      say(fmt::format("the recording is in {}, since the build took its place: {}", spare, error.what()));
      path_ = spare;
      in_history_ = true;
    }
  }

  // True of a copy that the build made while the recording was unfinished.
  [[nodiscard]] bool is_this_recording(const std::string& path) const {
    try {
      return store::open_reader(path)->run().id == run_.id;
    } catch (const Error&) {
      return false;
    }
  }

  void start_source() {
    SourceRequest request = options_.source;
    request.capture = options_.rules.with_required_capture(request.capture);
    ChosenSource chosen =
        choose_source(request, command_, options_.identity, std::bind_front(&WrappedCommand::on_event, this));
    pipeline_.set_source(std::move(chosen.source));
    polled_ = chosen.kind == SourceKind::proc;
    run_ = describe_run(options_.command, chosen.kind, chosen.capture, pipeline_.masker());
    if (chosen.needs_fragment) fragment_.emplace();
    for (const Warning& notice : chosen.notices) announce(notice);
    const char* typed = std::getenv("SUDO_COMMAND");
    if (options_.identity && typed != nullptr &&
        std::string_view(typed).find("env PATH=") == std::string_view::npos) {
      announce({Warning::Kind::sudo_reset_environment});
    }
  }

  void on_event(const Event& event) {
    if (const auto* used = std::get_if<UsageDelta>(&event.what))
      seen_cpu_ += used->counters.time(Counter::run_ns);
    // Polling seldom sees how the command ended, but ktrace is its parent and knows.
    if (polled_ && run_.wait_status && event.process == kFirstProcess &&
        std::holds_alternative<ThreadGone>(event.what))
      apply({event.process, event.pid, event.time, ThreadExited{*run_.wait_status}});
    apply(event);
  }

  void apply(const Event& event) {
    if (options_.on_event) options_.on_event(event);
    pipeline_.apply(event);
  }

  void announce(const Warning& warning) {
    say(render::warning_text(warning));
    run_.warnings.push_back(warning);
  }

  void annotate(Run& run) {
    if (!run.finished) return;
    if (polled_)
      run.warnings.push_back({Warning::Kind::cpu_unseen, {seen_cpu_.count(), relay_.command_cpu().count()}});
    add_command_outcome(run, pipeline_.attributor());
  }

  const WrapOptions& options_;
  Command command_;
  SignalRelay relay_;
  std::string path_;
  bool in_history_ = options_.output.empty();
  bool polled_ = false;
  Nanos seen_cpu_{};
  Mounts mounts_;
  std::optional<FragmentFile> fragment_;
  std::optional<FileDestination> output_;
  Pipeline pipeline_;
  Run& run_ = pipeline_.run();
};

}  // namespace

WrapResult wrap(const WrapOptions& options) {
  WrappedCommand command(options);
  command.start();
  return command.finish();
}

}  // namespace ktrace::record
