// Builds the text of --help from CLI11's description of the options.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/manual.h"

namespace ktrace::cli {

std::vector<CommandHelp> describe_commands(const CLI::App& app);

// CLI11's formatter, for the program and for each subcommand.
std::string help_text(const CLI::App* app, const std::string& name, CLI::AppFormatMode mode);

}  // namespace ktrace::cli
