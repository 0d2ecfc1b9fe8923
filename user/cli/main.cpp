// The command line. This is the only file that includes CLI11.
#include <CLI/CLI.hpp>
#include <bit>

#include "analyze/views.h"
#include "base/units.h"
#include "capture/helper/sudo.h"
#include "cli/commands.h"
#include "record/command.h"
#include "render/render.h"

namespace ktrace {
namespace {

constexpr const char* kAbout =
    "Says where the kernel's share of a build goes, per recipe and per compiler invocation.";
constexpr const char* kExamples = R"(Examples:
  ktrace --sudo -- make -j8             record a build in ktrace.db and summarise it
  ktrace -- make -j8                    the same with no privilege: counts, but no seconds by cause
  ktrace findings                       what is worth fixing, in seconds
  ktrace report --by compile            one row for each compiler invocation
  ktrace report --by syscall --recipe 'lib*.a' --format json
  ktrace report --format html -o build.html
  ktrace diff main.db ktrace.db --fail-over open=+10%
  ktrace live -o /var/lib/ktrace        record every build on this host, as root
  ktrace report /var/lib/ktrace --by package --since 12h
  ktrace bench --quick                  what this kernel charges for fork, stat, faults and more
  ktrace doctor                         what works on this host, and how to fix the rest

`ktrace [OPTIONS] -- CMD...` is short for `ktrace record`; see `ktrace record --help`.)";

template <typename Range, typename Name = std::identity>
CLI::IsMember one_of(const Range& choices, Name name = {}) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.emplace_back(std::invoke(name, choice));
  return CLI::IsMember(names);
}

// An option whose value is an enumerator, spelt as in `names`.
template <typename Enum, size_t kSize>
void add_choice(CLI::App& app, const std::string& flag, Enum& target,
                const std::array<std::string_view, kSize>& names, const std::string& help) {
  const auto assign = [&target, &names](const std::string& word) {
    target = static_cast<Enum>(std::ranges::find(names, word) - names.begin());
  };
  app.add_option_function<std::string>(flag, assign, help)
      ->check(one_of(names))
      ->default_str(std::string(names.at(static_cast<size_t>(target))));
}

void add_table_options(CLI::App& app, TableArguments& table, std::vector<std::string> more_formats = {}) {
  std::ranges::transform(formats(), std::inserter(more_formats, more_formats.begin()),
                         [](const Format& format) { return std::string(format.name); });
  app.add_option("--format", table.format, "How to print the table")
      ->check(CLI::IsMember(more_formats))
      ->capture_default_str();
  app.add_option("--top", table.top, "Show only so many rows")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  app.add_option("-o,--output", table.output, "Write the table here, not to stdout")->type_name("FILE");
}

// An option whose text `parse` turns into a value, or into nothing if it is not `what`.
template <typename Target, typename Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& flag, Target& target, Parse parse,
                        const std::string& what, const std::string& help) {
  const auto assign = [=, &target](const std::string& text) {
    const auto value = parse(text);
    if (!value) throw CLI::ValidationError(flag, text + " is not " + what);
    target = *value;
  };
  return app.add_option_function<std::string>(flag, assign, help);
}

template <typename Target>
CLI::Option* add_duration(CLI::App& app, const std::string& flag, Target& target, const std::string& help) {
  const auto parse = [](const std::string& text) {
    const auto time = parse_duration(text);
    return time >= std::chrono::milliseconds(100) ? time : std::nullopt;
  };
  return add_parsed(app, flag, target, parse, "a time of 0.1 s or more, such as 90, 10m or 2h", help)
      ->type_name("SECONDS");
}

CLI::Option* add_size(CLI::App& app, const std::string& flag, int64_t& target, int64_t least,
                      const std::string& help) {
  const auto parse = [=](const std::string& text) {
    const auto bytes = parse_bytes(text);
    return bytes >= least ? bytes : std::nullopt;
  };
  return add_parsed(app, flag, target, parse,
                    "a size of " + human_bytes(least) + " or more, such as 64M or 4G", help)
      ->type_name("SIZE")
      ->default_str(human_bytes(target));
}

void add_input(CLI::App& app, Input& input) {
  app.add_option("FILE", input.files, "Recordings, or folders of them (default: ktrace.db)");
  const auto parse = [now = calendar_now()](const std::string& text) { return parse_moment(text, now); };
  const std::string what =
      "a time, such as 2026-01-31, '2026-01-31 07:00', 2026-01-31T07:00:00Z, yesterday or 12h";
  add_parsed(app, "--since", input.period.since, parse, what, "Count only what began then or later")
      ->type_name("TIME");
  add_parsed(app, "--until", input.period.until, parse, what, "Count only what began before then")
      ->type_name("TIME");
  app.callback([&input] {
    if (input.period.since >= input.period.until)
      throw CLI::ValidationError("--since must be earlier than --until");
  });
}

void add_query(CLI::App& app, Query& query, std::span<const View> choices = views()) {
  app.add_option("--by", query.view, "What a row is")
      ->check(one_of(choices, &View::name))
      ->capture_default_str();
  app.add_option("--recipe", query.recipe, "Count only the recipes that match")->type_name("GLOB");
  app.add_option("--package", query.package, "Count only the packages that match, or one package_run")
      ->type_name("GLOB");
}

void add_most_labels(CLI::App& app, size_t& most) {
  app.add_option("--max-labels", most, "So many packages get Prometheus series of their own")
      ->check(CLI::Range(0, 10000).description(""))
      ->capture_default_str();
}

void add_user(CLI::App& app, std::string& user) {
  app.add_option("--user", user, "Run the command as this user, not the one who typed sudo");
}

CLI::Validator poll_period() { return CLI::Range(1, 60000).description(""); }

void add_capture(CLI::App& app, SourceWish& source, std::string& config) {
  CaptureOptions& capture = source.capture;
  add_choice(app, "--source", source.kind, kSourceNames, "What watches the build");
  add_choice(app, "--detail", capture.detail, kDetailNames, "How much to measure");
  app.add_flag("--paths", capture.all_paths, "Also record every path that is looked up");
  add_choice(app, "--names", capture.names, kNamesNames, "How to learn make's targets");
  app.add_option("--config", config, "Rules that name packages, in TOML")->type_name("FILE");
  app.add_option("--poll-ms", capture.poll_ms, "How often --source proc looks")
      ->check(poll_period())
      ->capture_default_str();
  const auto parse = [](const std::string& text) {
    const auto bytes = static_cast<uint64_t>(parse_bytes(text).value_or(0));
    const bool valid = std::has_single_bit(bytes) && bytes >= 16 << 10 && bytes <= 1 << 30;
    return valid ? std::optional(static_cast<uint32_t>(bytes)) : std::nullopt;
  };
  add_parsed(app, "--ring-size", capture.ring_bytes, parse, "a power of two from 16K to 1G",
             "Of BPF's ring buffer")
      ->type_name("SIZE")
      ->default_str(human_bytes(capture.ring_bytes));
}

void add_scope(CLI::App& app, ScopeOptions& scope) {
  CLI::Option* cgroup =
      app.add_option("--cgroup", scope.cgroup, "Only this cgroup, and those below it")->type_name("PATH");
  CLI::Option* pid =
      app.add_option("--pid", scope.pid, "Only this process, and its descendants")->type_name("PID");
  app.add_option("--uid", scope.user, "Only this user's processes, and their descendants")
      ->type_name("UID")
      ->excludes(cgroup, pid);
  pid->excludes(cgroup);
}

CLI::App* add_live(CLI::App& app, LiveOptions& options) {
  CLI::App& live = *app.add_subcommand("live", "Record this host, or a part of it, until told to stop");
  live.add_option("-o,--output", options.folder.path, "The folder for its segments")
      ->type_name("DIR")
      ->required();
  add_capture(live, options.source, options.config);
  add_scope(live, options.scope);
  add_duration(live, "--duration", options.duration, "Stop after so long");
  add_duration(live, "--rotate-every", options.segment_time, "Begin a new segment after so long")
      ->default_str("10m");
  add_size(live, "--rotate-size", options.folder.segment_bytes, 128 << 10,
           "Begin a new segment at this size");
  add_size(live, "--max-total", options.folder.total_bytes, 8 << 20,
           "Delete the oldest segments to stay within this");
  live.add_option("--on-rotate", options.folder.on_rotate,
                  "A shell command for each closed segment, which is $1")
      ->type_name("CMD");
  live.add_option("--prometheus", options.prometheus, "Keep metrics in this node-exporter textfile")
      ->type_name("FILE");
  add_most_labels(live, options.most_labels);
  return &live;
}

CLI::App* add_top(CLI::App& app, LiveOptions& options) {
  CLI::App& top = *app.add_subcommand("top", "Show packages and recipes as they run");
  add_capture(top, options.source, options.config);
  add_scope(top, options.scope);
  const auto own = top.get_options([&](const CLI::Option* each) { return each != top.get_help_ptr(); });
  CLI::Option* folder = top.add_option("DIR", options.folder.path,
                                       "The folder of a ktrace live; without it, top records by itself");
  for (CLI::Option* each : own) each->excludes(folder);
  return &top;
}

CLI::App* add_export(CLI::App& app, ExportArguments& arguments) {
  CLI::App& command = *app.add_subcommand("export", "Write recordings as data for other tools");
  add_input(command, arguments.input);
  command.add_option("--format", arguments.table.format, "For which tool")
      ->check(CLI::IsMember({"perfetto", "jsonl", "prometheus"}))
      ->required();
  add_query(command, arguments.query);
  add_most_labels(command, arguments.most_labels);
  command.add_option("-o,--output", arguments.table.output, "Write here, not to stdout")->type_name("FILE");
  return &command;
}

CLI::App* add_record(CLI::App& app, RecordArguments& arguments) {
  CLI::App& record = *app.add_subcommand("record", "Run the command that follows --, and record it");
  record.add_option("-o,--output", arguments.output, "The recording; an earlier one becomes FILE.old")
      ->type_name("FILE")
      ->capture_default_str();
  CaptureOptions& capture = arguments.source.capture;
  add_capture(record, arguments.source, arguments.config);
  record.add_flag("--seccomp", capture.seccomp,
                  "Use ptrace, and stop only at lookups; the build then needs ktrace alive");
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
  report.add_option("--sort", arguments.query.sort, "Order by this key of the JSON rows")->type_name("KEY");
  add_table_options(report, arguments.table, {"html"});
  return &report;
}

CLI::App* add_findings(CLI::App& app, FindingsArguments& arguments) {
  CLI::App& findings = *app.add_subcommand("findings", "Say what is worth fixing, ranked by seconds");
  add_input(findings, arguments.input);
  add_table_options(findings, arguments.table);
  return &findings;
}

CLI::App* add_diff(CLI::App& app, DiffArguments& arguments) {
  CLI::App& diff = *app.add_subcommand("diff", "Say what changed from one build to another, and why");
  diff.add_option("OLD", arguments.old_file, "A recording, or a folder of them")->required();
  diff.add_option("NEW", arguments.new_file, "The same")->required();
  add_query(diff, arguments.query, views_of_cost());
  diff.add_option("--fail-over", arguments.gates, "Exit 1 if the total of KEY rose by more; may be repeated")
      ->type_name("KEY=+N%")
      ->allow_extra_args(false);
  add_table_options(diff, arguments.table);
  return &diff;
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
      ->check(CLI::IsMember({"source", "compile"}))
      ->capture_default_str();
  add_user(compare, arguments.user);
  add_table_options(compare, arguments.table);
  return &compare;
}

CLI::App* add_bench(CLI::App& app, BenchArguments& arguments) {
  BenchOptions& options = arguments.options;
  CLI::App& bench = *app.add_subcommand("bench", "Measure what this kernel charges for its interfaces");
  bench.add_option("NAME", options.names, "Which experiments (default: all)");
  bench.add_flag("--quick", options.quick, "Three short rounds, not nine");
  bench.add_option("--dir", options.dir, "Measure files in this folder (default: $TMPDIR, or /var/tmp)")
      ->type_name("DIR");
  bench.add_option("--against", options.against, "Set a result saved with --format json beside this one")
      ->type_name("FILE");
  bench
      .add_option("--recording", options.recording,
                  "For build (default: ktrace.db, or else a small build of its own)")
      ->type_name("FILE");
  add_table_options(bench, arguments.table);
  bench.footer("")->footer(list_of_experiments);  // Made only for --help.
  return &bench;
}

CLI::App* add_doctor(CLI::App& app, DoctorArguments& arguments) {
  CLI::App& doctor = *app.add_subcommand("doctor", "Say what works on this host, and how to fix the rest");
  doctor.add_flag("--kconfig", arguments.kconfig, "Print the kernel options that ktrace needs");
  add_table_options(doctor, arguments.table);
  return &doctor;
}

int run(std::vector<std::string> words) {
  CLI::App app(kAbout, "ktrace");
  app.footer(kExamples)->require_subcommand(1);
  app.set_version_flag("--version", "ktrace " KTRACE_VERSION);
  RecordArguments record_arguments;
  ReportArguments report_arguments;
  FindingsArguments findings_arguments;
  DiffArguments diff_arguments;
  LiveOptions live_options, top_options;
  ExportArguments export_arguments;
  CompareArguments compare_arguments;
  BenchArguments bench_arguments;
  DoctorArguments doctor_arguments;
  std::string loader_socket;
  const CLI::App* record = add_record(app, record_arguments);
  const CLI::App* report = add_report(app, report_arguments);
  const CLI::App* findings = add_findings(app, findings_arguments);
  const CLI::App* diff = add_diff(app, diff_arguments);
  const CLI::App* live = add_live(app, live_options);
  const CLI::App* top = add_top(app, top_options);
  const CLI::App* exporting = add_export(app, export_arguments);
  const CLI::App* compare = add_compare(app, compare_arguments);
  const CLI::App* bench = add_bench(app, bench_arguments);
  const CLI::App* doctor = add_doctor(app, doctor_arguments);
  app.add_subcommand(kLoaderCommand)->group("")->add_option("SOCKET", loader_socket)->required();

  // CLI11 never sees the wrapped command, so none of its words can be taken for ours.
  const auto is_subcommand = [&](const CLI::App* each) {
    return !words.empty() && each->get_name() == words[0];
  };
  const bool named = !app.get_subcommands(is_subcommand).empty();
  const auto dashes = std::ranges::find(words, "--");
  const bool wrapping = named ? words[0] == "record" || words[0] == "compare" : dashes != words.end();
  if (wrapping && dashes != words.end()) {
    compare_arguments.command = record_arguments.command = {dashes + 1, words.end()};
    words.erase(dashes, words.end());
    if (!named) words.insert(words.begin(), "record");
  }
  const int failure = wrapping ? kExitCannotStart : kExitBadInput;
  const std::string help = named || wrapping ? "ktrace " + words[0] + " --help" : "ktrace --help";
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    if (report->parsed()) return run_report(report_arguments);
    if (findings->parsed()) return run_findings(findings_arguments);
    if (diff->parsed()) return run_diff(diff_arguments);
    if (live->parsed()) return run_live(live_options);
    if (top->parsed()) return run_top(top_options);
    if (exporting->parsed()) return run_export(export_arguments);
    if (bench->parsed()) return run_bench(bench_arguments);
    if (doctor->parsed()) return run_doctor(doctor_arguments);
    if (wrapping && record_arguments.command.empty())
      throw Error("there is no command to run", "put one after --, as in: ktrace -- make");
    if (record->parsed()) return run_record(record_arguments);
    if (compare->parsed()) return run_compare(compare_arguments);
    become_loader(loader_socket);
    return 0;
  } catch (const Interrupted& interruption) {
    end_as(interruption.wait_status);
  } catch (const CommandError& error) {
    say(error);
    return error.exit_code();
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    say(named || wrapping
            ? Error(error.what(), "see " + help)
            : Error("no command was given", "put the build after --, as in: ktrace -- make; or see " + help));
  } catch (const Error& error) {
    say(error);
  } catch (const std::exception& error) {
    say(std::string("internal error: ") + error.what());
  }
  return failure;
}

}  // namespace
}  // namespace ktrace

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): only if memory runs out at once
  return ktrace::run({words + std::min(count, 1), words + count});
}
