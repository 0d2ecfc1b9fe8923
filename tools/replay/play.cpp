#include "replay/play.h"

#include <algorithm>
#include <thread>

#include "capture/start.h"
#include "record/live.h"
#include "record/pipeline.h"
#include "record/run.h"
#include "record/wrap.h"
#include "replay/copy.h"

namespace ktrace::replay {
namespace {

// The deepest mount sorts last.
std::pair<std::string, std::string> saved_mount(const StreamHeader& header, const std::string& path) {
  const std::string saved(without_copy_prefix(path));
  std::pair<std::string, std::string> found("/", "");
  for (const auto& mount : header.mounts) {
    if (mount.first == "/" || (saved + "/").starts_with(mount.first + "/")) found = mount;
  }
  return found;
}

// A path that is still in a stream's command was found harmless when the stream was saved.
record::HostAccess host_of(const StreamHeader& header) {
  return {.files = {},
          .path_exists = [](const std::string& /*path*/) { return true; },
          .find_mount = std::bind_front(saved_mount, std::cref(header))};
}

Run describe_replay(const Stream& stream, const PlayOptions& options) {
  Run run = stream.header().run;
  run.id = record::new_run_id();
  run.rules_version = attribute::kRulesVersion;
  run.cores *= static_cast<int>(std::min(options.schedule.at_once, options.schedule.copies));
  // The source reports these as the replay goes on.
  run.wall = {};
  run.lost.clear();
  run.warnings.clear();
  run.overhead.reset();
  if (options.segment_time) run.wait_status.reset();
  return run;
}

}  // namespace

PlayResult play(const Stream& stream, const PlayOptions& options, record::Destination& destination) {
  record::Pipeline pipeline({.arguments = stream.header().arguments,
                             .rules = options.rules,
                             .host = host_of(stream.header()),
                             .spool = {.max_bytes = options.spool_bytes, .lossless = !options.speed},
                             .commit_every = options.commit_every.value_or(
                                 options.segment_time ? record::kLiveCommitEvery : record::kWrapCommitEvery),
                             .segment_time = options.segment_time},
                            {.annotate = [&](Run& run) {
                              if (run.finished && !run.is_live())
                                record::add_command_outcome(run, pipeline.attributor());
                            }});
  auto owned =
      std::make_unique<ReplaySource>(stream, options.schedule, [&](Event&& event) { pipeline.apply(event); });
  ReplaySource& source = *owned;
  pipeline.set_source(std::move(owned));
  pipeline.run() = describe_replay(stream, options);
  pipeline.start_clock();
  destination.open(pipeline.run());
  pipeline.start(destination);

  PlayResult result;
  const Nanos real_start = monotonic_now();
  result.totals = pipeline.run_until([&](int /*wake_descriptor*/, Nanos next_commit) {
    if (source.has_ended()) return true;
    const Nanos until = std::clamp(next_commit, source.now(), source.now() + capture::kDrainEvery);
    source.advance_to(until);
    if (options.speed) {
      const Nanos lag =
          monotonic_now() - real_start - std::chrono::duration_cast<Nanos>(until / *options.speed);
      result.max_lag = std::max(result.max_lag.value_or(Nanos()), lag);
      std::this_thread::sleep_for(-lag);
    }
    return false;
  });
  result.write_error = pipeline.stop();
  result.events = source.events_played();
  result.copying_cpu = source.own_cpu();
  result.virtual_time = source.now();
  return result;
}

}  // namespace ktrace::replay
