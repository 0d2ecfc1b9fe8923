#include "record/observe.h"

#include <fmt/format.h>
#include <poll.h>
#include <sys/eventfd.h>

#include <deque>
#include <thread>

#include "capture/start.h"
#include "record/build_files.h"
#include "record/choose_source.h"
#include "record/memory_destination.h"
#include "record/pipeline.h"
#include "record/run.h"
#include "record/signal_relay.h"
#include "render/warnings.h"

namespace ktrace::record {
namespace {

// One source, with a pipeline and a thread of its own.
class Observer {
 public:
  Observer(std::string name, const WatchRequest& watch, const std::vector<std::string>& command)
      : command_(watch.command),
        pipeline_({.host = this_host(mounts_, build_files_of_any_user()),
                   .spool = {.lossless = true},
                   .for_comparison = true}) {
    observation_.name = std::move(name);
    observation_.run = describe_run(command, watch.kind, watch.options, pipeline_.masker());
    observation_.kernel_stamps = watch.kind != SourceKind::proc;
    try {
      pipeline_.set_source(capture::start_source(watch, std::bind_front(&Observer::on_event, this)).source);
      observation_.started = true;
    } catch (const Error& error) {
      const bool needs_root = error.kind() == ErrorKind::no_privilege;
      observation_.run.warnings.push_back(
          {Warning::Kind::source_did_not_start,
           {},
           {error.what(), needs_root ? "run sudo ktrace compare" : error.fix()}});
      say(observation_.name + ": " + render::warning_text(observation_.run.warnings.back()));
    }
  }

  ~Observer() { request_stop(); }
  Observer(const Observer&) = delete;
  Observer& operator=(const Observer&) = delete;

  [[nodiscard]] bool started() const { return observation_.started; }

  void begin(Nanos origin) {
    if (!started()) return;
    observation_.origin = origin;
    pipeline_.run() = observation_.run;
    pipeline_.start_clock(origin);
    pipeline_.start(destination_);
    pipeline_.apply({kFirstProcess, command_, origin, Forked{}});
    thread_ = std::jthread(&Observer::watch, this);
  }

  void request_stop() const { eventfd_write(stop_.get(), 1); }

  Observation result(Nanos command_cpu) {
    if (thread_.joinable()) thread_.join();
    if (observation_.started && !observation_.kernel_stamps) {
      Nanos cpu{};
      for (const auto& [id, image] : observation_.images) cpu += image.counters.time(Counter::run_ns);
      observation_.run.warnings.push_back({Warning::Kind::cpu_unseen, {cpu.count(), command_cpu.count()}});
    }
    return std::move(observation_);
  }

 private:
  void on_event(const Event& event) {
    if (std::holds_alternative<Forked>(event.what))
      observation_.births.push_back({event.pid, event.time, monotonic_now()});
    pipeline_.apply(event);
  }

  // True once the observer has been asked to stop.
  [[nodiscard]] bool wait(int wake_descriptor, Nanos /*next_commit*/) const {
    std::array<pollfd, 2> watched = {{{stop_.get(), POLLIN, 0}, {wake_descriptor, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(capture::kDrainEvery.count()));
    return watched[0].revents != 0;
  }

  void watch() {
    try {
      observation_.run = pipeline_.run_until(std::bind_front(&Observer::wait, this));
    } catch (const std::exception& error) {
      observation_.run.warnings.push_back({Warning::Kind::source_stopped_early, {}, {error.what()}});
    }
    observation_.observer_cpu = thread_cpu_now();
    pipeline_.stop();
  }

  pid_t command_;
  Observation observation_;
  MemoryDestination destination_{observation_};
  Mounts mounts_;
  Pipeline pipeline_;
  Fd stop_{eventfd(0, EFD_CLOEXEC)};
  std::jthread thread_;
};

}  // namespace

Observed observe(const ObserveOptions& options) {
  Command command(options.command, options.identity);
  SignalRelay relay(command.pid());
  command.prepare(Preparation::output_to_stderr);

  // No source adds a makefile fragment, so the build is as it would be alone.
  std::deque<Observer> observers;
  const auto add = [&](std::string name, SourceKind kind, CaptureOptions capture) {
    observers.emplace_back(
        std::move(name), WatchRequest{kind, std::move(capture), command.pid(), likely_makes(options.command)},
        options.command);
  };
  add("bpf", SourceKind::bpf, {.detail = options.bpf_detail, .variables = {}, .wake_per_event = true});
  add("connector", SourceKind::connector, {.detail = Detail::process, .variables = {}});
  for (const int period : options.poll_ms) {
    add(fmt::format("proc-{}ms", period), SourceKind::proc,
        {.detail = Detail::process, .variables = {}, .poll_ms = period});
  }
  command.check_alive();
  if (std::ranges::none_of(observers, &Observer::started))
    throw Error("no source works here", "ktrace doctor gives the fix for each");

  if (observers[0].started() || observers[1].started()) command.withhold_capabilities();
  capture::raise_priority();
  const Nanos origin = monotonic_now();
  for (Observer& observer : observers) observer.begin(origin);
  command.release("");
  std::optional<int> status;
  while (!status) status = relay.wait(-1, capture::kDrainEvery);
  const Nanos wall = monotonic_now() - origin;
  for (const Observer& observer : observers) observer.request_stop();

  Observed observed{*status, {}};
  for (Observer& observer : observers) {
    Run& run = observed.observations.emplace_back(observer.result(relay.command_cpu())).run;
    run.wall = wall;
    run.wait_status = status;
  }
  return observed;
}

}  // namespace ktrace::record
