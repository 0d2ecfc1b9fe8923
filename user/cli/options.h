// The options that several subcommands share.
#pragma once

#include <CLI/CLI.hpp>

#include "analyze/views.h"
#include "cli/commands.h"

namespace ktrace::cli {

// Adds an option whose text `parse` converts. If `parse` returns nothing, the error says that the text is not
// `what`.
template <typename Target, typename Parse>
CLI::Option* add_parsed(CLI::App& app, const std::string& flag, Target& target, Parse parse,
                        const std::string& what, const std::string& help) {
  const auto assign = [=, &target](const std::string& text) {
    const auto parsed = parse(text);
    if (!parsed) throw CLI::ValidationError(flag, text + " is not " + what);
    const auto& value = *parsed;
    target = value;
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
                      const std::string& help);
CLI::Validator poll_period();

void add_table_options(CLI::App& app, TableArguments& table, std::vector<std::string> more_formats = {});
// Adds -o, whose extension stands for --format if that is not given. Add --format first.
void add_output(CLI::App& app, TableArguments& table, const std::string& help);
CLI::Option* add_time(CLI::App& app, const std::string& flag, auto& target, const std::string& help) {
  const auto parse = [now = calendar_now()](const std::string& text) { return parse_time_point(text, now); };
  return add_parsed(app, flag, target, parse,
                    "a time, such as 2026-01-31, '2026-01-31 07:00', 2026-01-31T07:00:00Z, yesterday or 12h",
                    help)
      ->type_name("TIME");
}

void add_period(CLI::App& app, store::Period& period);
void add_package(CLI::App& app, std::string& package);
void add_input(CLI::App& app, Input& input);
void add_query(CLI::App& app, analyze::Query& query,
               std::span<const analyze::View> choices = analyze::views());
void add_max_labels(CLI::App& app, size_t& most);
void add_user(CLI::App& app, std::string& user);
void add_source(CLI::App& app, record::SourceRequest& source, const std::string& help);
void add_names(CLI::App& app, record::SourceRequest& source);
void add_capture(CLI::App& app, record::SourceRequest& source, std::string& config);
std::vector<CLI::Option*> add_rotation(CLI::App& app, record::LiveOptions& options);
void add_scope(CLI::App& app, record::ScopeOptions& scope);

}  // namespace ktrace::cli
