// The command line. This is the only file that includes CLI11.
#include <CLI/CLI.hpp>

#include "analyze/views.h"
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

void add_table_options(CLI::App& app, TableArguments& table) {
  app.add_option("--format", table.format, "How to print the table")
      ->check(one_of(formats(), &Format::name))
      ->capture_default_str();
  app.add_option("--top", table.top, "Show only so many rows")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  app.add_option("-o,--output", table.output, "Write the table here, not to stdout")->type_name("FILE");
}

void add_files(CLI::App& app, std::vector<std::string>& files) {
  app.add_option("FILE", files, "Recordings, or folders of them (default: ktrace.db)");
}

void add_user(CLI::App& app, std::string& user) {
  app.add_option("--user", user, "Run the command as this user, not the one who typed sudo");
}

CLI::Validator poll_period() { return CLI::Range(1, 60000).description(""); }

CLI::App* add_record(CLI::App& app, RecordArguments& arguments) {
  CLI::App& record = *app.add_subcommand("record", "Run the command that follows --, and record it");
  record.add_option("-o,--output", arguments.output, "The recording; an earlier one becomes FILE.old")
      ->type_name("FILE")
      ->capture_default_str();
  CaptureOptions& capture = arguments.source.capture;
  add_choice(record, "--source", arguments.source.kind, kSourceNames, "What watches the build");
  add_choice(record, "--detail", capture.detail, kDetailNames, "How much to measure");
  record.add_flag("--paths", capture.all_paths, "Also record every path that is looked up");
  add_choice(record, "--names", capture.names, kNamesNames, "How to learn make's targets");
  record.add_option("--poll-ms", capture.poll_ms, "How often --source proc looks")
      ->check(poll_period())
      ->capture_default_str();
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
  add_files(report, arguments.files);
  report.add_option("--by", arguments.query.view, "What a row is")
      ->check(one_of(views(), &View::name))
      ->capture_default_str();
  report.add_option("--recipe", arguments.query.recipe, "Count only the recipes that match")
      ->type_name("GLOB");
  report.add_option("--sort", arguments.query.sort, "Order by this key of the JSON rows")->type_name("KEY");
  add_table_options(report, arguments.table);
  return &report;
}

CLI::App* add_findings(CLI::App& app, FindingsArguments& arguments) {
  CLI::App& findings = *app.add_subcommand("findings", "Say what is worth fixing, ranked by seconds");
  add_files(findings, arguments.files);
  add_table_options(findings, arguments.table);
  return &findings;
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
  CompareArguments compare_arguments;
  DoctorArguments doctor_arguments;
  std::string loader_socket;
  const CLI::App* record = add_record(app, record_arguments);
  const CLI::App* report = add_report(app, report_arguments);
  const CLI::App* findings = add_findings(app, findings_arguments);
  const CLI::App* compare = add_compare(app, compare_arguments);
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
