// Separates ktrace's arguments from the wrapped command's, runs a subcommand, and turns errors into exit
// codes.
#include "base/capabilities.h"
#include "cli/command_line.h"
#include "cli/commands.h"
#include "cli/help.h"
#include "record/command.h"

namespace ktrace::cli {
namespace {

constexpr const char* kWrapFix = "put the build after --, as in: ktrace -- make; or see ";

Error no_subcommand(const std::vector<std::string>& words) {
  const bool mistyped = !words.empty() && !words[0].starts_with('-');
  return Error(mistyped ? words[0] + " is not one of ktrace's commands" : "no command was given",
               kWrapFix + std::string("ktrace --help"));
}

int run(std::vector<std::string> words) {
  CLI::App app(kAbout, "ktrace");
  app.formatter_fn(help_text)->require_subcommand(1);
  app.set_version_flag("--version", "ktrace " KTRACE_VERSION);
  std::vector<std::string> command;
  const std::vector<Subcommand> subcommands = add_subcommands(app, command);

  if (words == std::vector<std::string>{"help"}) words = {"--help"};

  // CLI11 never sees the wrapped command, so none of its words can be taken for ours.
  const bool named = std::ranges::any_of(subcommands, [&](const Subcommand& each) {
    return !words.empty() && each.app->get_name() == words[0];
  });
  const auto dashes = std::ranges::find(words, "--");
  const bool wrapping = named ? wraps_a_command(words[0]) : dashes != words.end();
  if (wrapping && dashes != words.end()) {
    command = {dashes + 1, words.end()};
    words.erase(dashes, words.end());
    if (!named) words.insert(words.begin(), "record");
  }
  // A command that ends as the wrapped one did needs a code that is unlikely to be that one's.
  const int failure = wrapping && words[0] != "try" ? record::kExitCannotStart : kExitBadInput;
  try {
    app.parse(std::vector<std::string>(words.rbegin(), words.rend()));
    const Subcommand& chosen = *std::ranges::find(subcommands, app.get_subcommands().at(0), &Subcommand::app);
    if (getuid() != geteuid())
      throw Error("ktrace must not be setuid", "remove that bit, and use --sudo or file capabilities");
    if (has_file_capabilities() && !chosen.captures) drop_capabilities(kEveryCapability);
    return chosen.run();
  } catch (const record::Interrupted& interruption) {
    record::end_as(interruption.wait_status);
  } catch (const record::CommandError& error) {
    say(error);
    return error.exit_code();
  } catch (const CLI::Success& success) {
    return app.exit(success);
  } catch (const CLI::ParseError& error) {
    const std::string fix = wrapping && command.empty() ? kWrapFix : "see ";
    say(named || wrapping ? Error(error.what(), fix + "ktrace " + words[0] + " --help")
                          : no_subcommand(words));
  } catch (const Error& error) {
    say(error);
  } catch (const std::exception& error) {
    say(std::string("internal error: ") + error.what());
  }
  return failure;
}

}  // namespace
}  // namespace ktrace::cli

int main(int count, char** words) {  // NOLINT(bugprone-exception-escape): only if memory runs out at once
  return ktrace::cli::run({words + std::min(count, 1), words + count});
}
