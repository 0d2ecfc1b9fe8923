#include "record/wrap.h"

#include <fmt/format.h>
#include <sys/stat.h>

#include <cstdlib>

#include "attribute/attributor.h"
#include "base/files.h"
#include "base/mounts.h"
#include "base/units.h"
#include "capture/start.h"
#include "record/build_files.h"
#include "record/fragment_file.h"
#include "record/run.h"
#include "record/signal_relay.h"
#include "record/spool.h"
#include "render/warnings.h"
#include "store/history.h"
#include "store/output_file.h"
#include "store/reader.h"
#include "store/recording_file.h"
#include "store/writer.h"

namespace ktrace::record {
namespace {

using namespace std::chrono_literals;

constexpr auto kCommitEvery = 500ms;
constexpr size_t kLargestResponseFile = 4 << 20;

// One recording, from the loading of the probes to the last commit.
class Session {
 public:
  explicit Session(const WrapOptions& options)
      : options_(options), command_(options.command, options.identity), relay_(command_.pid()) {}

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // If the command never started, this puts the earlier recording back, with the user's rights.
  ~Session() {
    source_.reset();
    const ScopedFileIdentity acting(options_.identity);
    spool_.reset();
    writer_.reset();
    output_.reset();
  }

  void start() {
    start_source();
    {
      const ScopedFileIdentity acting(options_.identity);
      path_ = options_.output.empty() ? store::new_run_path(options_.identity) : options_.output;
      output_.emplace(path_);
      writer_.emplace(path_, run_);
    }
    capture::raise_priority();
    run_.start = calendar_now();
    host_at_start_ = capture::read_host_time();
    origin_ = monotonic_now();
    spool_.emplace(
        Spool::Destination{std::bind_front(&store::Writer::write, &*writer_), [this] { writer_->close(); }},
        run_, options_.identity);
    attributor_.emplace(origin_, std::bind_front(&Spool::push, &*spool_),
                        attribute::BuildFiles{std::bind_front(&Session::read_response_file, this),
                                              std::bind_front(&Session::read_piece, this)},
                        blame_options(capture_, mounts_), options_.rules,
                        mask_options(options_.source.arguments));
    command_.check_alive();
    attributor_->apply({kFirstProcess, command_.pid(), origin_, Forked{}});
    command_.release(fragment_ ? fragment_->variable() : "");
    const ScopedFileIdentity acting(options_.identity);
    output_->keep();
  }

  Wrapped finish() {
    try {
      record();
    } catch (const std::exception& error) {
      say(fmt::format("recording stopped, and the build goes on: {}", error.what()));
      source_.reset();
    }
    while (!run_.wait_status) run_.wait_status = relay_.wait(-1, capture::kDrainEvery);
    if (const auto failure = spool_->stop()) say(*failure);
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
    writer_.reset();
    if (!output_->still_there()) restore_recording();
    if (in_history_) store::prune_history(path_);
  }

  // The build has deleted, moved or replaced the file, as `git clean` and `git stash -u` do.
  void restore_recording() {
    try {
      path_ = output_->absolute_path();
      if (is_this_recording(path_)) store::remove_recording(path_);
      output_->copy_to(path_);
    } catch (const Error& error) {
      const std::string spare = store::new_run_path(options_.identity);
      output_->copy_to(spare);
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
    SourceWish wish = options_.source;
    wish.capture = options_.rules.with_required_capture(wish.capture);
    Chosen chosen = choose_source(wish, command_, options_.identity, std::bind_front(&Session::take, this));
    source_ = std::move(chosen.source);
    capture_ = std::move(chosen.capture);
    polled_ = chosen.kind == SourceKind::proc;
    run_ = describe_run(options_.command, chosen.kind, capture_, wish.arguments);
    if (chosen.needs_fragment) fragment_.emplace();
    for (const Warning& notice : chosen.notices) announce(notice);
    const char* typed = std::getenv("SUDO_COMMAND");
    if (options_.identity && typed != nullptr &&
        std::string_view(typed).find("env PATH=") == std::string_view::npos) {
      announce({Warning::Kind::sudo_reset_environment});
    }
  }

  void take(const Event& event) {
    if (const auto* used = std::get_if<Used>(&event.what)) seen_cpu_ += used->counters.time(Counter::run_ns);
    // Polling seldom sees how the command ended, but we are its parent.
    if (polled_ && run_.wait_status && event.process == kFirstProcess &&
        std::holds_alternative<ThreadGone>(event.what))
      attributor_->apply({event.process, event.pid, event.time, ThreadExited{*run_.wait_status}});
    attributor_->apply(event);
  }

  void announce(const Warning& warning) {
    say(render::warning_text(warning));
    run_.warnings.push_back(warning);
  }

  // The exec was a moment ago, and the build may since have written another command into the same file.
  std::optional<std::string> read_response_file(const std::string& path, Nanos executed) const {
    const ScopedFileIdentity acting(options_.identity);
    const Fd file = open_regular(path);
    auto text = file ? read_all(file, kLargestResponseFile) : std::nullopt;
    struct stat status {};
    if (!text || fstat(file.get(), &status) != 0) return std::nullopt;
    const Nanos changed = std::chrono::seconds(status.st_ctim.tv_sec) + Nanos(status.st_ctim.tv_nsec);
    const Nanos age = calendar_now() - changed;
    return age >= monotonic_now() - executed ? text : std::nullopt;
  }

  std::optional<attribute::FilePiece> read_piece(const attribute::Viewpoint& viewpoint,
                                                 const std::string& path, size_t from, size_t limit) const {
    const ScopedFileIdentity acting(options_.identity);
    return read_build_file(viewpoint, path, from, limit);
  }

  void record() {
    for (Nanos next_commit{}; !run_.wait_status;) {
      run_.wait_status = relay_.wait(source_->wake_descriptor(), capture::kDrainEvery);
      source_->drain();
      if (monotonic_now() < next_commit) continue;
      commit(false);
      next_commit = monotonic_now() + kCommitEvery;
    }
    source_->finish();
    commit(true);
  }

  // If the command's own end was lost, it is still known to have failed.
  std::optional<Failure> failure() {
    const int status = run_.wait_status.value_or(0);
    if (status == 0) return std::nullopt;
    return attributor_->failure().value_or(
        Failure{"", run_.cwd, run_.cwd, run_.command, status, std::nullopt});
  }

  void commit(bool last) {
    track::Tracker& tracker = attributor_->tracker();
    publish_live(*attributor_, *spool_, last);
    Run run = run_;
    run.wall = monotonic_now() - origin_;
    run.finished = last;
    if (last) run.failure = failure();
    add_health(run, source_->health());
    run.lost.merge(spool_->losses());
    add_gaps(run, *attributor_);
    add_stolen_time(run, host_at_start_);
    if (last && polled_)
      run.warnings.push_back({Warning::Kind::cpu_unseen, {seen_cpu_.count(), relay_.command_cpu().count()}});
    if (last && !polled_ && tracker.programs() == 0) run.lost[Loss::command_unseen] = 1;
    if (last && tracker.live_processes() > 0) {
      run.warnings.push_back(
          {Warning::Kind::still_running, {static_cast<int64_t>(tracker.live_processes())}});
    }
    spool_->commit(std::move(run));
  }

  const WrapOptions& options_;
  Command command_;
  SignalRelay relay_;
  std::string path_;
  bool in_history_ = options_.output.empty();
  Run run_;
  CaptureOptions capture_;
  bool polled_ = false;
  Nanos origin_{}, seen_cpu_{};
  std::optional<capture::HostTime> host_at_start_;
  Mounts mounts_;
  std::optional<FragmentFile> fragment_;
  std::optional<store::OutputFile> output_;
  std::optional<store::Writer> writer_;
  std::optional<Spool> spool_;
  std::optional<attribute::Attributor> attributor_;
  std::unique_ptr<Source> source_;
};

}  // namespace

Wrapped wrap(const WrapOptions& options) {
  Session session(options);
  session.start();
  return session.finish();
}

}  // namespace ktrace::record
