// ktrace-replay: saves a build's events, and plays them as a load or a test. docs/development.md describes
// it.
#include <iostream>
#include <nlohmann/json.hpp>

#include "base/files.h"
#include "capture/procfs/stat.h"
#include "cli/options.h"
#include "record/file_destination.h"
#include "record/live.h"
#include "replay/play.h"
#include "replay/save.h"
#include "store/thinning.h"

namespace ktrace::replay {
namespace {

struct SaveArguments {
  std::string stream, config, user;
  std::vector<std::string> command;
  record::SourceRequest source;
};

struct PlayArguments {
  std::string stream, output, config;
  bool live = false;
  record::LiveOptions live_options;
  PlayOptions options{.schedule = {.calendar_start = calendar_now()}};
};

struct ThinArguments {
  std::vector<std::string> files;
  bool to_packages = false;
};

CLI::App* add_thin(CLI::App& app, ThinArguments& arguments) {
  CLI::App& thin =
      *app.add_subcommand("thin", "Thin closed segments now, as a recorder does when it needs room");
  thin.add_option("FILE", arguments.files, "Segments of one recorder, in order")->required();
  thin.add_flag("--packages", arguments.to_packages, "Keep only the package runs, and not the recipes");
  return &thin;
}

CLI::App* add_save(CLI::App& app, SaveArguments& arguments) {
  CLI::App& save = *app.add_subcommand("save", "Run a command, and save its events");
  save.add_option("-o,--output", arguments.stream, "The stream; the same run is recorded in STREAM.db")
      ->type_name("STREAM")
      ->required();
  cli::add_capture(save, arguments.source, arguments.config);
  cli::add_user(save, arguments.user);
  save.add_option("CMD", arguments.command, "The build, after --")->required();
  return &save;
}

void add_play(CLI::App& app, PlayArguments& arguments) {
  CLI::App& play = *app.add_subcommand("play", "Record copies of a stream, and print what that cost");
  Schedule& schedule = arguments.options.schedule;
  play.add_option("STREAM", arguments.stream, "What `save` wrote")->required();
  play.add_option("-o,--output", arguments.output, "The recording, or with --live its folder")->required();
  play.add_option("--copies", schedule.copies, "How many copies to play")->check(CLI::Range(1, INT32_MAX));
  play.add_option("--at-once", schedule.at_once, "How many run side by side")->check(CLI::Range(1, 100'000));
  cli::add_parsed(play, "--every", schedule.every, parse_duration, "a time, such as 50ms or 10m",
                  "The least time from one copy's start to the next one's");
  play.add_flag("--vary", schedule.varies,
                "Give each copy other counters, to measure how well a farm's compress");
  play.add_option("--speed", arguments.options.speed, "Times real time (default: as fast as loses nothing)")
      ->check(CLI::Range(1e-3, 1e9));
  const auto parse_start = [](const std::string& text) { return parse_time_point(text, calendar_now()); };
  cli::add_parsed(play, "--start", schedule.calendar_start, parse_start, "a time, such as 2026-01-31 or 90d",
                  "The calendar time at which the virtual clock starts (default: now)");
  cli::add_duration(play, "--commit-every", arguments.options.commit_every,
                    "Virtual time between commits; a longer one gets through idle days sooner");
  play.add_option("--config", arguments.config, "Rules that name packages, in TOML");
  CLI::Option* live =
      play.add_flag("--live", arguments.live, "Write a folder of segments, as ktrace live does");
  for (CLI::Option* option : cli::add_rotation(play, arguments.live_options)) option->needs(live);
}

// getrusage would also count the memory that the parent had at the fork.
nlohmann::ordered_json peak_memory_bytes() {
  const auto kib = capture::keyed_number(read_file("/proc/self/status").value_or(""), "VmHWM");
  return kib ? nlohmann::ordered_json(*kib * 1024) : nullptr;
}

void print_costs(const PlayResult& result, Nanos wall) {
  nlohmann::ordered_json losses = nlohmann::ordered_json::object();
  for (const auto& [loss, events] : result.totals.lost) {
    if (events > 0) losses[std::string(reason_of(loss))] = events;
  }
  const nlohmann::ordered_json costs = {
      {"events", result.events},
      {"events_per_s", static_cast<double>(result.events) / to_seconds(wall)},
      {"virtual_s", to_seconds(result.virtual_time)},
      {"wall_s", to_seconds(wall)},
      {"cpu_s", to_seconds(process_cpu_now())},
      {"reader_cpu_s", to_seconds(thread_cpu_now())},
      {"copying_cpu_s", to_seconds(result.copying_cpu)},
      {"peak_memory_bytes", peak_memory_bytes()},
      {"max_lag_s", result.max_lag ? nlohmann::ordered_json(to_seconds(*result.max_lag)) : nullptr},
      {"losses", losses}};
  std::cout << costs.dump(2) << '\n';
}

int run_save(const SaveArguments& arguments) {
  record::check_request(arguments.source);
  record::end_as(
      save(arguments.stream, {arguments.command, "", arguments.source, build_identity(arguments.user),
                              attribute::load_package_rules(arguments.config)}));
}

int run_play(PlayArguments& arguments) {
  const Stream stream(arguments.stream);
  arguments.options.rules = attribute::load_package_rules(arguments.config);
  const Nanos start = monotonic_now();
  PlayResult result;
  if (arguments.live) {
    arguments.live_options.folder.path = arguments.output;
    arguments.options.segment_time = arguments.live_options.segment_time;
    record::SegmentFolder folder(arguments.live_options.folder);
    result = play(stream, arguments.options, folder);
    result.totals.lost.merge(folder.keeper().losses());
  } else {
    record::FileDestination file(arguments.output);
    result = play(stream, arguments.options, file);
    file.file().keep();
  }
  print_costs(result, monotonic_now() - start);
  if (result.write_error) throw Error(*result.write_error);
  return 0;
}

int run_thin(const ThinArguments& arguments) {
  const std::vector<std::string>& files = arguments.files;
  for (size_t at = 0; at < files.size(); ++at) {
    store::thin({files[at], arguments.to_packages ? Tier::packages : Tier::recipes, files[at] + ".new",
                 at + 1 < files.size() ? files[at + 1] : ""});
  }
  return 0;
}

int run(int count, char** words) {
  CLI::App app("Saves a build's events, and plays them through ktrace's pipeline", "ktrace-replay");
  app.require_subcommand(1);
  SaveArguments save_arguments;
  PlayArguments play_arguments;
  const CLI::App* save_command = add_save(app, save_arguments);
  add_play(app, play_arguments);
  ThinArguments thin_arguments;
  const CLI::App* thin_command = add_thin(app, thin_arguments);
  try {
    app.parse(count, words);
    if (thin_command->parsed()) return run_thin(thin_arguments);
    return save_command->parsed() ? run_save(save_arguments) : run_play(play_arguments);
  } catch (const CLI::ParseError& error) {
    if (app.exit(error) == 0) return 0;
  } catch (const record::Interrupted& interruption) {
    record::end_as(interruption.wait_status);
  } catch (const Error& error) {
    say(error);
  } catch (const std::exception& error) {
    say(std::string("internal error: ") + error.what());
  }
  return cli::kExitBadInput;
}

}  // namespace
}  // namespace ktrace::replay

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): only if memory runs out at once
  return ktrace::replay::run(count, words);
}
