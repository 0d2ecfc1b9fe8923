#include "record/wrap.h"

#include <fmt/core.h>
#include <poll.h>
#include <sys/resource.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include <cstdlib>
#include <filesystem>

#include "attribute/attributor.h"
#include "base/files.h"
#include "base/mounts.h"
#include "base/path.h"
#include "base/units.h"
#include "capture/bpf/bpf_source.h"
#include "record/command.h"
#include "record/fragment_file.h"
#include "record/signal_relay.h"
#include "record/spool.h"
#include "store/output_file.h"
#include "track/secrets.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

constexpr auto kDrainEvery = 100ms;
constexpr auto kCommitEvery = 500ms;
constexpr auto kTeardownPatience = 500ms;
constexpr int kReaderNiceness = -15;
constexpr size_t kLargestResponseFile = 4 << 20;

Run describe_run(const WrapOptions& options) {
  utsname system{};
  uname(&system);
  std::error_code ignored;
  Run run;
  run.host = system.nodename;
  run.kernel = system.release;
  run.boot_id = read_all(open_regular("/proc/sys/kernel/random/boot_id"), 64).value_or("").substr(0, 36);
  run.start = utc_text(std::chrono::system_clock::now());
  run.source = "bpf";
  run.detail = kDetailNames.at(static_cast<size_t>(options.capture.detail));
  run.cwd = std::filesystem::current_path(ignored);
  run.command = mask_secrets(options.command);
  run.rules_version = kRulesVersion;
  run.all_paths = options.capture.all_paths;
  return run;
}

// The makes that the build is likely to run, to be probed before any of them starts.
std::vector<std::string> likely_makes(const std::vector<std::string>& command) {
  std::vector<std::string> names = {"make", "gmake", "/usr/bin/make"};
  if (const char* named = std::getenv("MAKE")) names.emplace_back(named);
  std::ranges::copy_if(command, std::back_inserter(names),
                       [](const auto& word) { return is_make(base_name(word)); });
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    if (const Found found = find_program(name); found.error == 0) paths.push_back(found.path);
  }
  return paths;
}

// One recording, from the loading of the probes to the last commit.
class Session {
 public:
  explicit Session(const WrapOptions& options)
      : options_(options), command_(options.command, options.identity), relay_(command_.pid()) {}

  Session(const Session&) = delete;
  Session& operator=(const Session&) = delete;

  // If the command never started, this puts the earlier recording back, with the user's rights.
  ~Session() {
    const ActingAs acting(options_.identity);
    spool_.reset();
    writer_.reset();
    output_.reset();
  }

  void start() {
    run_ = describe_run(options_);
    start_source();
    {
      const ActingAs acting(options_.identity);
      output_.emplace(options_.output);
      writer_.emplace(options_.output, run_);
    }
    // A build with many jobs would starve the ring's reader. The command has forked, and keeps its own
    // priority.
    setpriority(PRIO_PROCESS, 0, kReaderNiceness);
    spool_.emplace(*writer_, run_, options_.identity);
    origin_ = monotonic_now();
    attributor_.emplace(origin_, std::bind_front(&Spool::push, &*spool_),
                        std::bind_front(&Session::read_response_file, this),
                        BlameOptions{options_.capture.detail == Detail::full, options_.capture.all_paths,
                                     std::bind_front(&Mounts::find, &mounts_)});
    command_.check_alive();
    source_->follow(command_.pid());
    command_.release(fragment_ ? fragment_->variable() : "");
    const ActingAs acting(options_.identity);
    output_->keep();
  }

  Wrapped finish() {
    try {
      record();
    } catch (const std::exception& error) {
      say(fmt::format("recording stopped, and the build goes on: {}", error.what()));
      source_.reset();
    }
    while (!run_.wait_status) wait_for_news(-1);
    if (const auto failure = spool_->stop()) say(*failure);
    const bool recorded = output_->still_there();
    if (!recorded)
      say(Error("the build moved or removed " + options_.output, "record outside the build tree, with -o"));
    return {*run_.wait_status, recorded};
  }

 private:
  void start_source() {
    CaptureOptions capture = options_.capture;
    const bool may_use_fragment = capture.names == Names::automatic || capture.names == Names::fragment;
    if (may_use_fragment) capture.variables.emplace_back(kTargetVariable);
    if (capture.detail == Detail::full)
      capture.variables.insert(capture.variables.end(), kSearchVariables.begin(), kSearchVariables.end());
    BpfStart started = start_bpf(capture, likely_makes(options_.command),
                                 [this](Event&& event) { attributor_->apply(event); });
    source_ = std::move(started.source);
    if (capture.names == Names::fragment || !started.uprobes_refused.empty()) {
      fragment_.emplace();
      announce(
          (started.uprobes_refused.empty() ? "" : started.uprobes_refused + ", so ") +
          "recipes are named by a makefile fragment: the build sees MAKEFILES and KTRACE_TARGET, and each "
          "make does a few more lookups; --names infer leaves the build alone");
    } else if (capture.names == Names::infer && !sees_lookups(capture.detail)) {
      announce("--names infer needs system calls, which --detail " + run_.detail +
               " does not see, so recipes get no names");
    }
    const char* typed = std::getenv("SUDO_COMMAND");
    if (options_.identity && typed != nullptr &&
        std::string_view(typed).find("env PATH=") == std::string_view::npos) {
      announce(
          "sudo resets PATH and drops variables such as CC and CFLAGS; if the build needs them, run: "
          "sudo -E env PATH=\"$PATH\" ktrace ...");
    }
  }

  void announce(const std::string& warning) {
    say(warning);
    run_.warnings.push_back(warning);
  }

  // The exec was a moment ago, and the build may since have written another command into the same file.
  std::optional<std::string> read_response_file(const std::string& path, Nanos executed) const {
    const ActingAs acting(options_.identity);
    const Fd file = open_regular(path);
    auto text = file ? read_all(file, kLargestResponseFile) : std::nullopt;
    struct stat status {};
    if (!text || fstat(file.get(), &status) != 0) return std::nullopt;
    const Nanos changed = std::chrono::seconds(status.st_ctim.tv_sec) + Nanos(status.st_ctim.tv_nsec);
    const Nanos age = std::chrono::system_clock::now().time_since_epoch() - changed;
    return age >= monotonic_now() - executed ? text : std::nullopt;
  }

  void wait_for_news(int source_descriptor) {
    std::array<pollfd, 2> watched = {{{relay_.descriptor(), POLLIN, 0}, {source_descriptor, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(kDrainEvery.count()));
    run_.wait_status = relay_.poll();
  }

  void record() {
    Tracker& tracker = attributor_->tracker();
    for (Nanos next_commit{}; !run_.wait_status;) {
      wait_for_news(source_->wake_descriptor());
      source_->drain();
      if (monotonic_now() < next_commit) continue;
      commit(false);
      next_commit = monotonic_now() + kCommitEvery;
    }
    // A parent is woken before its child has quite left the CPU.
    for (const Nanos limit = monotonic_now() + kTeardownPatience;
         tracker.exiting_threads() > 0 && monotonic_now() < limit;) {
      std::this_thread::sleep_for(200us);
      source_->drain();
    }
    source_->finish();
    commit(true);
  }

  void commit(bool last) {
    Tracker& tracker = attributor_->tracker();
    attributor_->publish(last);
    Health health = source_->health();
    Run run = run_;
    run.wall = monotonic_now() - origin_;
    run.finished = last;
    run.lost = std::move(health.lost);
    run.costs = health.costs;
    run.overhead = health.overhead;
    std::ranges::move(health.warnings, std::back_inserter(run.warnings));
    if (tracker.cut_commands() > 0) {
      run.warnings.push_back(
          fmt::format("{} cut to {}; counts are not affected",
                      counted(tracker.cut_commands(), "command line was", "command lines were"),
                      human_bytes(kStoredArgvBytes)));
    }
    if (last && tracker.programs() == 0) run.lost["the probes never saw the command start"] = 1;
    if (last && tracker.live_processes() > 0) {
      run.warnings.push_back(
          counted(static_cast<int64_t>(tracker.live_processes()), "process was", "processes were") +
          " not seen to end, and counted only until the command did");
    }
    spool_->commit(std::move(run));
  }

  const WrapOptions& options_;
  Command command_;
  SignalRelay relay_;
  Run run_;
  Nanos origin_{};
  Mounts mounts_;
  std::optional<FragmentFile> fragment_;
  std::optional<OutputFile> output_;
  std::optional<Writer> writer_;
  std::optional<Spool> spool_;
  std::optional<Attributor> attributor_;
  std::unique_ptr<Source> source_;
};

}  // namespace

Wrapped wrap(const WrapOptions& options) {
  Session session(options);
  session.start();
  return session.finish();
}

}  // namespace ktrace
