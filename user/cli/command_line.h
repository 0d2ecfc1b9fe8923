// The subcommands and their options.
#pragma once

#include <CLI/CLI.hpp>

namespace ktrace::cli {

struct Subcommand {
  const CLI::App* app = nullptr;
  std::function<int()> run;  // Once `app` has parsed its options. Gives the exit code.
  bool captures = false;     // It may use the capabilities of ktrace's file.
};

// `command` is what follows --. It must outlive the result.
std::vector<Subcommand> add_subcommands(CLI::App& app, const std::vector<std::string>& command);

}  // namespace ktrace::cli
