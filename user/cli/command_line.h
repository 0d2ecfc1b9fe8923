// Declares the subcommands and their options to CLI11.
#pragma once

#include <CLI/CLI.hpp>

namespace ktrace::cli {

struct Subcommand {
  const CLI::App* app = nullptr;
  std::function<int()> run;  // Call after `app` has parsed its options. Returns the exit code.
  bool captures = false;     // The subcommand traces, so it keeps any capabilities of ktrace's executable.
};

// `command` is what follows --. It must outlive the result.
std::vector<Subcommand> add_subcommands(CLI::App& app, const std::vector<std::string>& command);

}  // namespace ktrace::cli
