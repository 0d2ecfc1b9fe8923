// What --help prints.
#pragma once

#include <CLI/CLI.hpp>

#include "cli/manual.h"

namespace ktrace::cli {

std::vector<CommandHelp> describe_commands(const CLI::App& app);

// For the program itself, and for each subcommand.
std::string help_text(const CLI::App* app, const std::string& name, CLI::AppFormatMode mode);

}  // namespace ktrace::cli
