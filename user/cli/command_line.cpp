#include "cli/command_line.h"

#include "base/units.h"
#include "capture/helper/sudo.h"
#include "cli/help.h"
#include "cli/options.h"

namespace ktrace::cli {
namespace {

// The capture options of a recorder that starts no command. Help and completions leave out the choices that
// need one. Those are still parsed, so that choose_source() can say what to do instead.
void add_live_capture(CLI::App& app, record::LiveOptions& options) {
  add_capture(app, options.source, options.config);
  for (const auto& [flag, choice] : {std::pair{"--source", ",ptrace"}, {"--names", ",fragment"}}) {
    CLI::Validator* choices = app.get_option(flag)->get_validator();
    choices->description(CLI::detail::find_and_replace(choices->get_description(), choice, ""));
  }
}

CLI::App* add_live(CLI::App& app, record::LiveOptions& options) {
  CLI::App& live = *app.add_subcommand("live", "Record this host, or a part of it, until told to stop");
  live.add_option("-o,--output", options.folder.path, "The folder for its segments")
      ->type_name("DIR")
      ->required();
  add_live_capture(live, options);
  add_scope(live, options.scope);
  add_duration(live, "--duration", options.duration, "Stop after so long");
  add_rotation(live, options);
  live.add_option("--prometheus", options.prometheus, "Keep metrics in this node-exporter textfile")
      ->type_name("FILE");
  add_max_labels(live, options.most_labels);
  return &live;
}

CLI::App* add_top(CLI::App& app, record::LiveOptions& options) {
  CLI::App& top = *app.add_subcommand("top", "Show packages and recipes as they run");
  add_live_capture(top, options);
  add_scope(top, options.scope);
  const auto own = top.get_options([&](const CLI::Option* each) { return each != top.get_help_ptr(); });
  CLI::Option* folder =
      top.add_option("DIR", options.folder.path,
                     "The folder of a ktrace live (default: the service's, or else top records by itself)");
  for (CLI::Option* each : own) each->excludes(folder);
  return &top;
}

CLI::App* add_export(CLI::App& app, ExportArguments& arguments) {
  CLI::App& command = *app.add_subcommand("export", "Write recordings as data for other tools");
  add_input(command, arguments.input);
  command.add_option("--format", arguments.table.format, "For which tool (default: by the extension of -o)")
      ->type_name("FORMAT")
      ->check(CLI::IsMember({"perfetto", "jsonl", "prometheus"}));
  add_query(command, arguments.query);
  add_max_labels(command, arguments.most_labels);
  add_output(command, arguments.table, "Write here, not to stdout");
  return &command;
}

CLI::App* add_record(CLI::App& app, RecordArguments& arguments) {
  CLI::App& record = *app.add_subcommand("record", "Run the command that follows --, and record it");
  record
      .add_option("-o,--output", arguments.output,
                  "Record here, not in the state folder; an earlier one becomes FILE.old")
      ->type_name("FILE");
  CaptureOptions& capture = arguments.source.capture;
  add_capture(record, arguments.source, arguments.config);
  record.add_flag("--seccomp", capture.seccomp,
                  "Use ptrace, and stop only at lookups; they fail if ktrace-helper is killed");
  record.add_flag("--sudo", arguments.source.sudo,
                  "Load the probes with sudo; the command keeps your environment");
  add_user(record, arguments.user);
  record.callback([&] {
    if (capture.seccomp && record.count("--detail") == 0) capture.detail = Detail::lookups;
  });
  record.add_flag("-q,--quiet", arguments.quiet, "Print no summary");
  return &record;
}

CLI::App* add_report(CLI::App& app, ReportArguments& arguments) {
  CLI::App& report = *app.add_subcommand("report", "Print one table from recordings");
  add_input(report, arguments.input);
  add_query(report, arguments.query);
  report.add_option("--sort", arguments.query.sort, "Order by this heading, or key of the JSON rows")
      ->type_name("KEY");
  report.add_option("--depth", arguments.query.depth, "With --by tree, go only so many levels down")
      ->type_name("N")
      ->check(CLI::Range(0, 1000).description(""));
  add_table_options(report, arguments.table, {"html"});
  return &report;
}

CLI::App* add_findings(CLI::App& app, FindingsArguments& arguments) {
  CLI::App& findings = *app.add_subcommand("findings", "Say what is worth fixing, ranked by seconds");
  add_input(findings, arguments.input);
  add_package(findings, arguments.package);
  add_table_options(findings, arguments.table);
  return &findings;
}

CLI::App* add_try(CLI::App& app, TryArguments& arguments) {
  constexpr int kMostRuns = 1000;
  trial::TrialOptions& options = arguments.options;
  CLI::App& command =
      *app.add_subcommand("try", "Time the command that follows -- with each fix that its findings suggest");
  command
      .add_option("--prepare", options.prepare,
                  "A shell command to run before each run, such as 'make clean'")
      ->type_name("CMD");
  command
      .add_option("--env", options.variables, "A variant of your own, with this variable; may be repeated")
      ->type_name("NAME=VALUE")
      ->allow_extra_args(false);
  command
      .add_option("--with", options.other_commands,
                  "A variant of your own, which runs this instead; may be repeated")
      ->type_name("CMD")
      ->allow_extra_args(false);
  command
      .add_option("--runs", options.runs,
                  "Time each variant exactly N times (default: until its result is clear)")
      ->type_name("N")
      ->check(CLI::Range(1, kMostRuns).description(""));
  add_duration(command, "--budget", options.budget,
               "Stop timing after so long (default: 5m, or ten rounds if that is longer)");
  add_source(command, options.source, "What records the warm-up runs");
  add_names(command, options.source);
  command.add_flag("--sudo", options.source.sudo,
                   "Load the probes with sudo; the commands keep your environment");
  add_user(command, arguments.user);
  add_table_options(command, arguments.table);
  return &command;
}

CLI::App* add_why(CLI::App& app, WhyArguments& arguments) {
  CLI::App& why = *app.add_subcommand("why", "Say why one recipe ran, when it could start, and what it cost");
  why.add_option("TARGET", arguments.target, "A recipe's name, a glob, or a file that it wrote")->required();
  add_input(why, arguments.input);
  add_table_options(why, arguments.table);
  return &why;
}

CLI::App* add_plan(CLI::App& app, PlanArguments& arguments) {
  constexpr size_t kMostJobs = 1'000'000, kMostRows = 256;
  analyze::PlanRequest& request = arguments.request;
  CLI::App& plan = *app.add_subcommand(
      "plan", "Simulate a build with other numbers of jobs and cores, and find the best -j");
  plan.add_option("FILE", arguments.file, "A recording of one build (default: the last run here)");
  plan.add_option("--jobs", request.jobs,
                  "The numbers of jobs to simulate (default: a range that includes the best)")
      ->type_name("N,...")
      ->delimiter(',')
      ->allow_extra_args(false)
      ->check(CLI::Range(size_t{1}, kMostJobs).description(""));
  plan.add_option("--cores", request.cores, "The host's cores (default: as recorded)")
      ->type_name("N")
      ->check(CLI::Range(size_t{1}, kMostJobs).description(""));
  add_parsed(plan, "--memory", request.memory_bytes, parse_bytes, "a size, such as 512M or 16G",
             "The memory that the build must fit in (default: as recorded)")
      ->type_name("SIZE");
  plan.callback([&request] {
    if (request.jobs.size() > kMostRows) throw CLI::ValidationError("--jobs takes at most 256 numbers");
  });
  add_table_options(plan, arguments.table);
  return &plan;
}

CLI::App* add_diff(CLI::App& app, DiffArguments& arguments) {
  CLI::App& diff = *app.add_subcommand("diff", "Say what changed from one build to another, and why");
  diff.add_option("OLD", arguments.old_file,
                  "A recording, or a folder of them (default: the run before the last)");
  diff.add_option("NEW", arguments.new_file,
                  "The same (default: the last run here). With --package or --split, OLD may stand alone");
  add_period(diff, arguments.period);
  add_time(diff, "--split", arguments.split, "Compare each package's typical run before and after this time");
  add_query(diff, arguments.query, analyze::views_of_cost());
  diff.add_option("--fail-over", arguments.gates, "Exit 1 if the total of KEY rose by more; may be repeated")
      ->type_name("KEY=+N%")
      ->allow_extra_args(false);
  add_table_options(diff, arguments.table, {"html"});
  return &diff;
}

CLI::App* add_runs(CLI::App& app, TableArguments& arguments) {
  CLI::App& runs = *app.add_subcommand("runs", "List this directory's recordings, newest first");
  add_table_options(runs, arguments);
  return &runs;
}

CLI::App* add_compare(CLI::App& app, CompareArguments& arguments) {
  CLI::App& compare = *app.add_subcommand(
      "compare", "Watch the command that follows -- with BPF, the proc connector and /proc polling at once");
  compare.add_option("--poll-ms", arguments.poll_ms, "A poller for each of these periods")
      ->type_name("N,...")
      ->delimiter(',')
      ->check(poll_period())
      ->capture_default_str();
  compare.add_option("--by", arguments.view, "What a row is")
      ->type_name("VIEW")
      ->check(CLI::IsMember({"source", "compile"}))
      ->capture_default_str();
  add_user(compare, arguments.user);
  add_table_options(compare, arguments.table);
  return &compare;
}

CLI::App* add_bench(CLI::App& app, BenchArguments& arguments) {
  bench::BenchOptions& options = arguments.options;
  CLI::App& bench = *app.add_subcommand("bench", "Measure what this kernel charges for its interfaces");
  bench.add_option("NAME", options.names, "Which experiments (default: all)");
  bench.add_flag("--quick", options.quick, "Three short rounds, not nine");
  bench.add_option("--dir", options.dir, "Measure files in this folder (default: $TMPDIR, or /var/tmp)")
      ->type_name("DIR");
  bench.add_option("--against", options.against, "Compare with a result that was saved with --format json")
      ->type_name("FILE");
  bench
      .add_option("--recording", options.recording,
                  "What the experiment 'build' reads (default: the last run here, or a small build)")
      ->type_name("FILE");
  add_table_options(bench, arguments.table);
  return &bench;
}

CLI::App* add_doctor(CLI::App& app, DoctorArguments& arguments) {
  CLI::App& doctor = *app.add_subcommand("doctor", "Say what works on this host, and how to fix the rest");
  doctor.add_flag("--kconfig", arguments.kconfig, "Print the kernel options that ktrace needs");
  add_table_options(doctor, arguments.table);
  return &doctor;
}

CLI::App* add_generate(CLI::App& app, std::string& what) {
  CLI::App& generate =
      *app.add_subcommand("generate", "Print the man page, a shell's completions, or the ClickHouse schema");
  generate.add_option("WHAT", what, "What to print")
      ->check(CLI::IsMember({"man", "bash", "zsh", "clickhouse"}))
      ->required();
  return &generate;
}

CLI::App* add_loader(CLI::App& app, std::string& socket) {
  CLI::App* loader = app.add_subcommand(capture::kLoaderCommand)->group("");
  loader->add_option("SOCKET", socket)->required();
  return loader;
}

// An unset shell variable must not turn --pid "$PID" into the whole host, or -o "$DIR" into this folder.
void refuse_empty_values(CLI::App& command) {
  const auto check = [](const std::string& value) { return value.empty() ? "its value is empty" : ""; };
  for (CLI::Option* option : command.get_options()) {
    if (option->get_expected_max() > 0) option->check(check);
  }
}

int run_loader(const std::string& socket) {
  capture::become_loader(socket);
  return 0;
}

}  // namespace

std::vector<Subcommand> add_subcommands(CLI::App& app, const std::vector<std::string>& command) {
  constexpr bool kCaptures = true;
  std::vector<Subcommand> all;
  const auto add_command = [&]<typename Arguments>(CLI::App* (*add)(CLI::App&, Arguments&), auto run,
                                                   bool captures = false) {
    const auto arguments = std::make_shared<Arguments>();
    CLI::App* added = add(app, *arguments);
    refuse_empty_values(*added);
    all.push_back({added, [arguments, run] { return run(*arguments); }, captures});
  };
  const auto wrapping = [&command](auto run) {
    return [&command, run](auto arguments) {
      if (command.empty())
        throw Error("there is no command to run", "put one after --, as in: ktrace -- make");
      arguments.command = command;
      return run(arguments);
    };
  };
  add_command(add_record, wrapping(run_record), kCaptures);
  add_command(add_report, run_report);
  add_command(add_findings, run_findings);
  add_command(add_try, wrapping(run_try), kCaptures);
  add_command(add_why, run_why);
  add_command(add_plan, run_plan);
  add_command(add_diff, run_diff);
  add_command(add_runs, run_runs);
  add_command(add_live, run_live, kCaptures);
  add_command(add_top, run_top, kCaptures);
  add_command(add_export, run_export);
  add_command(add_compare, wrapping(run_compare), kCaptures);
  add_command(add_bench, run_bench);
  add_command(add_doctor, run_doctor, kCaptures);
  add_command(add_generate,
              [&app](const std::string& what) { return run_generate(describe_commands(app), what); });
  add_command(add_loader, run_loader);
  return all;
}

}  // namespace ktrace::cli
