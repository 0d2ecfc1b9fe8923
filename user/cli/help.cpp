#include "cli/help.h"

#include <fmt/format.h>

#include <utility>

#include "base/text.h"
#include "bench/bench.h"

namespace ktrace::cli {
namespace {

// CLI11 gives the choices only inside the name of the type, as in VIEW:{recipe,tool}.
OptionHelp describe_option(const CLI::Option& option) {
  OptionHelp help{{}, option.get_name(), option.get_description(), {}};
  for (const std::string& letter : option.get_snames()) help.flags.push_back("-" + letter);
  for (const std::string& word : option.get_lnames()) help.flags.push_back("--" + word);
  const std::string type = option.get_type_name();
  if (!help.flags.empty()) help.value = option.get_expected_max() == 0 ? "" : type.substr(0, type.find(':'));
  if (const size_t open = type.find('{'); open != std::string::npos) {
    for (const auto choice : split(std::string_view(type).substr(open + 1, type.find('}') - open - 1), ','))
      help.choices.emplace_back(choice);
    help.about += ": " + join(help.choices, ", ");
  }
  std::string default_value = option.get_default_str();
  std::erase_if(default_value, [](char c) { return c == '[' || c == ']'; });
  if (!default_value.empty()) help.about += " (default: " + default_value + ")";
  return help;
}

CommandHelp describe_command(const CLI::App& app) {
  CommandHelp help{app.get_name(), "ktrace " + app.get_name(), app.get_description(), {}};
  std::string operands;
  for (const CLI::Option* option : app.get_options()) {
    if (option == app.get_help_ptr()) continue;
    OptionHelp& each = help.options.emplace_back(describe_option(*option));
    if (help.name == "bench" && each.flags.empty()) each.choices = bench::experiment_names();
    const std::string typed =
        each.value + (each.flags.empty() && option->get_expected_max() > 1 ? "..." : "");
    if (each.flags.empty()) operands += option->get_required() ? " " + typed : " [" + typed + "]";
    if (!each.flags.empty() && option->get_required()) help.usage += " " + each.flags[0] + " " + typed;
  }
  if (std::ranges::any_of(help.options, [](const OptionHelp& each) { return !each.flags.empty(); }))
    help.usage += " [OPTIONS]";
  help.usage += wraps_a_command(help.name) ? " -- CMD..." : operands;
  return help;
}

// Formats two columns. `right` is wrapped to fit, and starts on a new line if `left` is too wide.
std::string entry(const std::string& left, std::string_view right, size_t indent) {
  constexpr size_t kWidth = 100;
  std::string text, margin = "  " + left;
  if (margin.size() + 2 > indent) text = std::exchange(margin, "") + "\n";
  for (const std::string& line : wrapped(right, kWidth - indent))
    text += fmt::format("{:{}}{}\n", std::exchange(margin, ""), indent, line);
  return text;
}

std::string examples_of(const std::string& command) {
  std::string text = "\nExamples:\n";
  for (const Example& example : examples()) {
    if (command.empty() ? example.headline : example.command == command)
      text += entry(std::string(example.line), example.does, 36);
  }
  return text;
}

}  // namespace

std::vector<CommandHelp> describe_commands(const CLI::App& app) {
  std::vector<CommandHelp> commands;
  for (const CLI::App* each :
       app.get_subcommands([](const CLI::App* it) { return !it->get_group().empty(); }))
    commands.push_back(describe_command(*each));
  return commands;
}

std::string help_text(const CLI::App* app, const std::string& /*name*/, CLI::AppFormatMode /*mode*/) {
  if (app->get_parent() == nullptr) {
    std::string text = fmt::format(
        "{}\n\nUsage: ktrace [OPTIONS] -- CMD...    short for ktrace record\n       ktrace COMMAND "
        "[--help]\n       ktrace --version\n\nCommands:\n",
        kAbout);
    for (const CommandHelp& command : describe_commands(*app)) text += entry(command.name, command.about, 12);
    return text + examples_of("");
  }
  const CommandHelp command = describe_command(*app);
  std::string text = fmt::format("{}\n\nUsage: {}\n\n", command.about, command.usage);
  for (const OptionHelp& option : command.options) text += entry(spelling_of(option), option.about, 26);
  if (command.name == "bench") text += "\n" + bench::list_of_experiments() + "\n";
  return text + examples_of(command.name);
}

}  // namespace ktrace::cli
