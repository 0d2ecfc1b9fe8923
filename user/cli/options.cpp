#include "cli/options.h"

#include <bit>
#include <filesystem>

#include "base/units.h"
#include "render/render.h"

namespace ktrace::cli {
namespace {

struct Extension {
  std::string_view extension, format;
};
constexpr auto kExtensions = std::to_array<Extension>({{".json", "json"},
                                                       {".csv", "csv"},
                                                       {".md", "markdown"},
                                                       {".markdown", "markdown"},
                                                       {".html", "html"},
                                                       {".htm", "html"},
                                                       {".jsonl", "jsonl"},
                                                       {".ndjson", "jsonl"},
                                                       {".pftrace", "perfetto"},
                                                       {".perfetto-trace", "perfetto"},
                                                       {".prom", "prometheus"}});

template <typename Range, typename Name = std::identity>
CLI::IsMember one_of(const Range& choices, Name name = {}) {
  std::vector<std::string> names;
  names.reserve(choices.size());
  for (const auto& choice : choices) names.emplace_back(std::invoke(name, choice));
  return CLI::IsMember(names);
}

// Adds an option whose value is an enumerator, spelt as in `names`.
template <typename Enum, size_t kSize>
void add_choice(CLI::App& app, const std::string& flag, const std::string& value_name, Enum& target,
                const std::array<std::string_view, kSize>& names, const std::string& help) {
  const auto assign = [&target, &names](const std::string& word) {
    target = static_cast<Enum>(std::ranges::find(names, word) - names.begin());
  };
  app.add_option_function<std::string>(flag, assign, help)
      ->type_name(value_name)
      ->check(one_of(names))
      ->default_str(std::string(names.at(static_cast<size_t>(target))));
}

// Formats a whole number of MiB as a user would type it.
std::string size_argument(int64_t bytes) {
  return bytes % (1 << 30) == 0 ? std::to_string(bytes >> 30) + "G" : std::to_string(bytes >> 20) + "M";
}

}  // namespace

void add_table_options(CLI::App& app, TableArguments& table, std::vector<std::string> more_formats) {
  std::ranges::transform(render::formats(), std::inserter(more_formats, more_formats.begin()),
                         [](const render::Format& format) { return std::string(format.name); });
  app.add_option("--format", table.format, "How to print the table")
      ->type_name("FORMAT")
      ->check(CLI::IsMember(more_formats))
      ->capture_default_str();
  app.add_option("--top", table.top, "Show only N rows")
      ->type_name("N")
      ->check(CLI::Range(1, INT32_MAX).description(""));
  add_output(app, table, "Write the table here, not to stdout; a known extension gives the format");
}

void add_output(CLI::App& app, TableArguments& table, const std::string& help) {
  CLI::Option* format = app.get_option("--format");
  const auto assign = [&table, format](const std::string& path) {
    table.output = path;
    const std::string extension = CLI::detail::to_lower(std::filesystem::path(path).extension());
    const auto* known = std::ranges::find(kExtensions, extension, &Extension::extension);
    if (format->count() > 0 || known == kExtensions.end()) return;
    table.format = known->format;
    if (!(*format->get_validator())(table.format).empty()) {
      throw CLI::ValidationError("-o", "this command cannot write " + table.format + ", which " + extension +
                                           " stands for; choose another name, or give --format");
    }
  };
  app.add_option_function<std::string>("-o,--output", assign, help)->type_name("FILE");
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
      ->default_str(size_argument(target));
}

void add_period(CLI::App& app, store::Period& period) {
  add_time(app, "--since", period.since, "Count only the work done from then on");
  add_time(app, "--until", period.until, "Count only the work done before then");
  app.callback([&period] {
    if (period.since >= period.until) throw CLI::ValidationError("--since must be earlier than --until");
  });
}

void add_input(CLI::App& app, Input& input) {
  app.add_option("FILE", input.files, "Recordings, or folders of them (default: the last run here)");
  add_period(app, input.period);
}

void add_package(CLI::App& app, std::string& package) {
  app.add_option("--package", package, "Count only the packages that match, or one package_run")
      ->type_name("GLOB");
}

void add_query(CLI::App& app, analyze::Query& query, std::span<const analyze::View> choices) {
  app.add_option("--by", query.view, "What a row is")
      ->type_name("VIEW")
      ->check(one_of(choices, &analyze::View::name))
      ->capture_default_str();
  app.add_option("--recipe", query.recipe, "Count only the recipes that match")->type_name("GLOB");
  add_package(app, query.package);
}

void add_max_labels(CLI::App& app, size_t& most) {
  app.add_option("--max-labels", most, "How many packages get Prometheus series of their own")
      ->type_name("N")
      ->check(CLI::Range(0, 10000).description(""))
      ->capture_default_str();
}

void add_user(CLI::App& app, std::string& user) {
  app.add_option("--user", user, "Run the command as this user, not the one who typed sudo")
      ->type_name("USER");
}

CLI::Validator poll_period() { return CLI::Range(1, 60000).description(""); }

void add_source(CLI::App& app, record::SourceRequest& source, const std::string& help) {
  add_choice(app, "--source", "SOURCE", source.kind, kSourceNames, help);
}

void add_names(CLI::App& app, record::SourceRequest& source) {
  add_choice(app, "--names", "METHOD", source.capture.names, kNameMethodNames, "How to learn make's targets");
}

void add_capture(CLI::App& app, record::SourceRequest& source, std::string& config) {
  CaptureOptions& capture = source.capture;
  add_source(app, source, "What watches the build");
  add_choice(app, "--detail", "LEVEL", capture.detail, kDetailNames, "How much to measure");
  app.add_option("--count-package", source.counted_packages,
                 "At --detail light, count all calls while this package builds; may be repeated")
      ->type_name("GLOB")
      ->allow_extra_args(false);
  app.add_flag("--paths", capture.all_paths, "Also record every path that is looked up");
  add_names(app, source);
  add_choice(app, "--arguments", "WHICH", source.arguments, attribute::kArgumentsNames,
             "Which words of commands to store");
  app.add_option("--config", config, "Rules that name packages, in TOML")->type_name("FILE");
  app.add_option("--poll-ms", capture.poll_ms, "How often --source proc looks")
      ->type_name("N")
      ->check(poll_period())
      ->capture_default_str();
  const auto parse = [](const std::string& text) {
    const auto bytes = static_cast<uint64_t>(parse_bytes(text).value_or(0));
    const bool valid = std::has_single_bit(bytes) && bytes >= 16 << 10 && bytes <= 1 << 30;
    return valid ? std::optional(static_cast<uint32_t>(bytes)) : std::nullopt;
  };
  add_parsed(app, "--ring-size", capture.ring_bytes, parse, "a power of two from 16K to 1G",
             "The size of BPF's ring buffer; 256K a CPU by default, from 8M to 64M")
      ->type_name("SIZE");
}

std::vector<CLI::Option*> add_rotation(CLI::App& app, record::LiveOptions& options) {
  record::FolderOptions& folder = options.folder;
  return {
      add_duration(app, "--rotate-every", options.segment_time, "Begin a new segment after so long")
          ->default_str("10m"),
      add_size(app, "--rotate-size", folder.segment_bytes, 128 << 10, "Begin a new segment at this size"),
      add_size(app, "--max-total", folder.total_bytes, 8 << 20,
               "Thin the oldest segments to stay within this"),
      app.add_option("--on-rotate", folder.on_rotate, "A shell command for each closed segment, which is $1")
          ->type_name("CMD")};
}

void add_scope(CLI::App& app, record::ScopeOptions& scope) {
  CLI::Option* cgroup =
      app.add_option("--cgroup", scope.cgroup, "Only this cgroup, and those below it")->type_name("PATH");
  CLI::Option* pid =
      app.add_option("--pid", scope.pid, "Only this process, and its descendants")->type_name("PID");
  app.add_option("--uid", scope.user, "Only this user's processes, and their descendants")
      ->type_name("UID")
      ->excludes(cgroup, pid);
  pid->excludes(cgroup);
}

}  // namespace ktrace::cli
