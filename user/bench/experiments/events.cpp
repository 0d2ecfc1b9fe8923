// Measures how soon, and how reliably, each source reports a fork, exec or exit. Each observer gets its own
// batch of processes, and its own CPU. A delay runs from when the event was requested, and is measured only
// on the long-lived processes: a poller sees few of the short-lived ones, which would bias its delays.
#include <poll.h>

#include "base/statistics.h"
#include "bench/catalog.h"
#include "bench/fixtures/process_generator.h"
#include "capture/connector/taskstats.h"
#include "capture/start.h"

namespace ktrace::bench {
namespace {

using namespace std::chrono_literals;
using ReportedTimes = std::map<pid_t, EventTimes>;

constexpr std::array<const char*, kProcessEvents> kEventNames = {"fork", "exec", "exit"};
constexpr std::array<size_t, 2> kPercentiles = {50, 99};

std::string delay_aspect(size_t event_kind, size_t percent) {
  return fmt::format("{} p{}", kEventNames.at(event_kind), percent);
}
std::string seen_aspect(Nanos lifetime) {
  return fmt::format("seen of {:g} ms", to_seconds(lifetime) * 1000);
}

struct Observer {
  std::string name;
  std::optional<SourceKind> kind;  // Empty for taskstats, which reports only exits.
  int poll_ms = 0;

  [[nodiscard]] size_t first_event() const { return kind ? kFork : kExit; }
};

// Watches a ProcessGenerator through one of ktrace's own sources.
class Watcher {
 public:
  Watcher(BenchContext& context, const Observer& observer) : generator(context) {
    if (!observer.kind) {
      taskstats_.emplace();
      return;
    }
    const CaptureOptions options{.detail = Detail::process,
                                 .names = NameMethod::infer,
                                 .variables = {},
                                 .poll_ms = observer.poll_ms,
                                 .wake_per_event = true};
    const Scope tree{Scope::Kind::tree, static_cast<uint64_t>(generator.pid())};
    source_ =
        capture::start_source({*observer.kind, options, 0, {}, tree}, std::bind_front(&Watcher::take, this))
            .source;
    source_->rescan();
  }

  // Waits for events, for `other` to be readable or for `timeout`, and reads the events. Returns whether
  // `other` is readable.
  bool wait(int other, std::chrono::milliseconds timeout) {
    std::array<pollfd, 2> watched = {
        {{source_ ? source_->wake_descriptor() : taskstats_->descriptor(), POLLIN, 0}, {other, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(timeout.count()));
    if (source_) source_->drain();
    if (taskstats_) {
      for (const auto& exit : taskstats_->take_all()) see(exit.first, kExit);
    }
    return watched[1].revents != 0;
  }

  ProcessGenerator generator;
  ReportedTimes seen;

 private:
  void see(pid_t pid, ProcessEvent event_kind) {
    if (Nanos& first = seen[pid].at(event_kind); first == 0ns) first = monotonic_now();
  }

  void take(const Event& event) {
    if (std::holds_alternative<Forked>(event.what)) see(event.pid, kFork);
    if (std::holds_alternative<Executed>(event.what)) see(event.pid, kExec);
    if (std::holds_alternative<ThreadExited>(event.what) || std::holds_alternative<ThreadGone>(event.what))
      see(event.pid, kExit);
  }

  std::optional<capture::Taskstats> taskstats_;
  std::unique_ptr<Source> source_;
};

void record_figures(Round& round, const Observer& observer, std::span<const GeneratedProcess> batch,
                    const ReportedTimes& seen) {
  std::array<std::vector<double>, kProcessEvents> delays;
  std::map<Nanos, std::pair<double, double>> seen_and_started;
  for (const GeneratedProcess& process : batch) {
    const auto reported = seen.find(process.pid);
    seen_and_started[process.lifetime].first += reported != seen.end() ? 1 : 0;
    seen_and_started[process.lifetime].second += 1;
    for (size_t event_kind = 0;
         process.program != nullptr && reported != seen.end() && event_kind < kProcessEvents; ++event_kind) {
      const Nanos when = reported->second.at(event_kind), requested = process.requested.at(event_kind);
      if (when == 0ns || requested == 0ns) continue;
      verify(when >= requested, "an event was reported before it happened");
      delays.at(event_kind).push_back(static_cast<double>((when - requested).count()));
    }
  }
  for (const auto& [lifetime, counts] : seen_and_started)
    round.values[seen_aspect(lifetime)] = 100 * counts.first / counts.second;
  for (size_t event_kind = observer.first_event(); event_kind < kProcessEvents; ++event_kind) {
    verify(!delays.at(event_kind).empty(), "the observer saw no event of one kind");
    for (const size_t percent : kPercentiles)
      round.values[delay_aspect(event_kind, percent)] = percentile_of(delays.at(event_kind), percent);
  }
}

void watch_batch(Round& round, const Observer& observer, Watcher& watcher) {
  const BenchSettings& settings = round.context.settings;
  if (!settings.other_cpu) round.note = "It shared its CPU with the processes that it watched.";
  pin_to(settings.other_cpu.value_or(settings.cpu));
  // Discard the events that have queued up since the last round.
  for (const Nanos limit = monotonic_now() + 5ms; monotonic_now() < limit;) watcher.wait(-1, 1ms);
  watcher.seen.clear();
  const Nanos start = monotonic_now(), cpu = thread_cpu_now();
  watcher.generator.start_batch();
  while (!watcher.wait(watcher.generator.descriptor(), 1s)) {
  }
  const auto batch = watcher.generator.finish_batch();
  const auto awaited = [&](const GeneratedProcess& process) {
    return process.program != nullptr &&
           (!watcher.seen.contains(process.pid) || watcher.seen[process.pid][kExit] == 0ns);
  };
  for (const Nanos limit = monotonic_now() + 300ms;
       std::ranges::any_of(batch, awaited) && monotonic_now() < limit;)
    watcher.wait(-1, 100ms);
  round.values["CPU"] = 100 * to_seconds(thread_cpu_now() - cpu) / to_seconds(monotonic_now() - start);
  pin_to(settings.cpu);
  record_figures(round, observer, batch, watcher.seen);
}

Case watched_by(const Observer& observer) {
  std::vector<FigureSpec> figures;
  for (size_t event_kind = observer.first_event(); event_kind < kProcessEvents; ++event_kind) {
    for (const size_t percent : kPercentiles)
      figures.push_back({Scale::us, {}, delay_aspect(event_kind, percent)});
  }
  for (const Nanos lifetime : kLifetimes) figures.push_back({Scale::percent, {}, seen_aspect(lifetime)});
  figures.push_back({Scale::percent, {}, "CPU"});
  const LazyFixture<Watcher> watcher([=](BenchContext& context) { return Watcher(context, observer); });
  return {observer.name, figures, [=](Round& round) { watch_batch(round, observer, watcher(round)); }, false};
}

std::string events_answer(const Measurements& it) {
  return fmt::format(
      "BPF tells of a fork in {} and sees {} of the processes that live 0.5 ms, for {} of a CPU; polling "
      "every 10 ms takes {} and sees {}, for {}.",
      it.figure("bpf: fork p50"), it.figure("bpf: seen of 0.5 ms"), it.figure("bpf: CPU"),
      it.figure("proc-10ms: fork p50"), it.figure("proc-10ms: seen of 0.5 ms"), it.figure("proc-10ms: CPU"));
}

}  // namespace

Experiment events_experiment() {
  Group group{{watched_by({"bpf", SourceKind::bpf}), watched_by({"connector", SourceKind::connector}),
               watched_by({"taskstats", std::nullopt})}};
  for (const int period : {1, 10, 100})
    group.cases.push_back(watched_by({fmt::format("proc-{}ms", period), SourceKind::proc, period}));
  return {
      "events", "Are kernel notifications faster and more reliable than polling?", {group}, events_answer};
}

}  // namespace ktrace::bench
