// Each observer has a batch of processes to itself, and a CPU. A delay runs from the moment at which the
// event was asked for, and is taken on the long lives alone: of the short ones a poller would show only its
// lucky finds.
#include <poll.h>

#include "base/statistics.h"
#include "bench/catalog.h"
#include "bench/rigs/lives.h"
#include "capture/connector/taskstats.h"
#include "capture/start.h"

namespace ktrace::bench {
namespace {

using namespace std::chrono_literals;
using Sightings = std::map<pid_t, Moments>;

constexpr std::array<const char*, kMoments> kMomentNames = {"fork", "exec", "exit"};
constexpr std::array<size_t, 2> kPercentiles = {50, 99};

std::string delay_aspect(size_t moment, size_t percent) {
  return fmt::format("{} p{}", kMomentNames.at(moment), percent);
}
std::string seen_aspect(Nanos lifetime) {
  return fmt::format("seen of {:g} ms", to_seconds(lifetime) * 1000);
}

struct Observer {
  std::string name;
  std::optional<SourceKind> kind;  // Without one, taskstats, which tells only of exits.
  int poll_ms = 0;

  [[nodiscard]] size_t first_moment() const { return kind ? kFork : kExit; }
};

// ktrace's own sources do the watching.
class Watcher {
 public:
  Watcher(Site& site, const Observer& observer) : lives(site) {
    if (!observer.kind) {
      taskstats_.emplace();
      return;
    }
    const CaptureOptions options{.detail = Detail::process,
                                 .names = Names::infer,
                                 .variables = {},
                                 .poll_ms = observer.poll_ms,
                                 .wake_per_event = true};
    const Scope tree{Scope::Kind::tree, static_cast<uint64_t>(lives.pid())};
    source_ =
        capture::start_source({*observer.kind, options, 0, {}, tree}, std::bind_front(&Watcher::take, this))
            .source;
    source_->rescan();
  }

  // Takes in news until `other` is readable, or for `patience`. True if it is readable.
  bool wait(int other, std::chrono::milliseconds patience) {
    std::array<pollfd, 2> watched = {
        {{source_ ? source_->wake_descriptor() : taskstats_->descriptor(), POLLIN, 0}, {other, POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(patience.count()));
    if (source_) source_->drain();
    if (taskstats_) {
      for (const auto& exit : taskstats_->take_all()) see(exit.first, kExit);
    }
    return watched[1].revents != 0;
  }

  Lives lives;
  Sightings seen;

 private:
  void see(pid_t pid, Moment moment) {
    if (Nanos& first = seen[pid].at(moment); first == 0ns) first = monotonic_now();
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

void give_figures(Round& round, const Observer& observer, std::span<const Life> lives,
                  const Sightings& seen) {
  std::array<std::vector<double>, kMoments> delays;
  std::map<Nanos, std::pair<double, double>> found_and_born;
  for (const Life& life : lives) {
    const auto sighting = seen.find(life.pid);
    found_and_born[life.lifetime].first += sighting != seen.end() ? 1 : 0;
    found_and_born[life.lifetime].second += 1;
    for (size_t moment = 0; life.program != nullptr && sighting != seen.end() && moment < kMoments;
         ++moment) {
      const Nanos when = sighting->second.at(moment), asked = life.asked.at(moment);
      if (when == 0ns || asked == 0ns) continue;
      prove(when >= asked, "an event was reported before it happened");
      delays.at(moment).push_back(static_cast<double>((when - asked).count()));
    }
  }
  for (const auto& [lifetime, counts] : found_and_born)
    round.given[seen_aspect(lifetime)] = 100 * counts.first / counts.second;
  for (size_t moment = observer.first_moment(); moment < kMoments; ++moment) {
    prove(!delays.at(moment).empty(), "the observer saw no event of one kind");
    for (const size_t percent : kPercentiles)
      round.given[delay_aspect(moment, percent)] = percentile_of(delays.at(moment), percent);
  }
}

void watch_batch(Round& round, const Observer& observer, Watcher& watcher) {
  const Setting& setting = round.site.setting;
  if (!setting.other_cpu) round.note = "It shared its CPU with the processes that it watched.";
  pin_to(setting.other_cpu.value_or(setting.cpu));
  // What the host did since the last round is dropped.
  for (const Nanos limit = monotonic_now() + 5ms; monotonic_now() < limit;) watcher.wait(-1, 1ms);
  watcher.seen.clear();
  const Nanos start = monotonic_now(), cpu = thread_cpu_now();
  watcher.lives.start_batch();
  while (!watcher.wait(watcher.lives.descriptor(), 1s)) {
  }
  const auto lives = watcher.lives.finish_batch();
  const auto awaited = [&](const Life& life) {
    return life.program != nullptr &&
           (!watcher.seen.contains(life.pid) || watcher.seen[life.pid][kExit] == 0ns);
  };
  for (const Nanos limit = monotonic_now() + 300ms;
       std::ranges::any_of(lives, awaited) && monotonic_now() < limit;)
    watcher.wait(-1, 100ms);
  round.given["CPU"] = 100 * to_seconds(thread_cpu_now() - cpu) / to_seconds(monotonic_now() - start);
  pin_to(setting.cpu);
  give_figures(round, observer, lives, watcher.seen);
}

Case watched_by(const Observer& observer) {
  std::vector<Figure> figures;
  for (size_t moment = observer.first_moment(); moment < kMoments; ++moment) {
    for (const size_t percent : kPercentiles)
      figures.push_back({Scale::us, {}, delay_aspect(moment, percent)});
  }
  for (const Nanos lifetime : kLifetimes) figures.push_back({Scale::percent, {}, seen_aspect(lifetime)});
  figures.push_back({Scale::percent, {}, "CPU"});
  const Shared<Watcher> watcher([=](Site& site) { return Watcher(site, observer); });
  return {observer.name, figures, [=](Round& round) { watch_batch(round, observer, watcher(round)); }, false};
}

std::string events_answer(const Evidence& it) {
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
  return {"events",
          "How much sooner and more surely does a push tell of a process than a poll?",
          {group},
          events_answer};
}

}  // namespace ktrace::bench
