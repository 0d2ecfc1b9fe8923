#include "render/summary.h"

#include <fmt/core.h>

#include <cstring>
#include <utility>

#include "base/text.h"
#include "base/units.h"
#include "render/grid.h"

namespace ktrace {
namespace {

constexpr size_t kRows = 8;
constexpr size_t kUsualWidth = 100;
constexpr size_t kCommandWidth = 44;

// Reads a row by key.
struct Named {
  const Table& table;
  Row row;

  [[nodiscard]] std::optional<double> number(std::string_view key) const {
    return as_number(row[table.column(key)]);
  }
  [[nodiscard]] int64_t whole(std::string_view key) const {
    return static_cast<int64_t>(number(key).value_or(0));
  }
  [[nodiscard]] bool is(std::string_view key, std::string_view text) const {
    return row[table.column(key)] == Value(std::string(text));
  }
  [[nodiscard]] std::string shown(std::string_view key) const {
    const size_t column = table.column(key);
    return human_value(row[column], table.columns[column].unit);
  }
};

std::string headline(const Run& run) {
  std::string ending = "was cut short";
  if (const auto code = as_number(exit_code_of(run.wait_status))) ending = fmt::format("exited {}", *code);
  if (const auto signal = as_number(signal_of(run.wait_status))) {
    const char* name = sigabbrev_np(static_cast<int>(*signal));
    ending = name != nullptr ? fmt::format("died of SIG{}", name) : fmt::format("died of signal {}", *signal);
  }
  return fmt::format("ktrace: {} {} after {}", elide(printable(shell_line(run.command)), kCommandWidth),
                     ending, human_seconds(to_seconds(run.wall)));
}

std::string cpu_line(const Named& total) {
  return fmt::format("{}: {} user, {} system ({})", total.shown("cpu_s"), total.shown("user_s"),
                     total.shown("system_s"),
                     human_share(total.number("system_s").value_or(0), total.number("cpu_s").value_or(0)));
}

std::string work_line(const Named& total) {
  std::string line = counted(total.whole("processes"), "process", "processes");
  if (total.number("syscalls")) line += ", " + counted(total.whole("syscalls"), "system call");
  if (total.number("faults")) line += ", " + counted(total.whole("faults"), "page fault");
  return line;
}

std::string lookups_line(const Named& total) {
  if (!total.number("stat")) return "not measured";
  int64_t failed = 0;
  for (const char* key : {"stat_failed", "open_failed", "access_failed", "readlink_failed"})
    failed += total.whole(key);
  return fmt::format("{} stat, {} open, {} access, {} readlink; {} failed", total.shown("stat"),
                     total.shown("open"), total.shown("access"), total.shown("readlink"),
                     human_count(failed));
}

// Empty if nothing was compiled.
std::string compiles_line(const Table& compiles) {
  constexpr auto kKeys = std::to_array<std::string_view>({"stat", "stat_failed", "open", "open_failed"});
  std::array<std::vector<int64_t>, kKeys.size()> samples;
  int64_t count = 0;
  for (size_t index = 0; index < compiles.size; ++index) {
    const Named compile{compiles, compiles.row(index)};
    if (!compile.is("kind", "compile")) continue;
    ++count;
    for (size_t key = 0; key < kKeys.size() && compile.number("stat"); ++key) {
      samples.at(key).push_back(compile.whole(kKeys.at(key)));
    }
  }
  if (samples[0].empty()) return count == 0 ? "" : human_count(count);
  const auto median = [&](size_t key) {
    std::vector<int64_t>& values = samples.at(key);
    std::ranges::sort(values);
    return human_count((values[(values.size() - 1) / 2] + values[values.size() / 2]) / 2);
  };
  return fmt::format("{}, each with a median of {} stat ({} failed), {} open ({} failed)", human_count(count),
                     median(0), median(1), median(2), median(3));
}

std::vector<std::string> wrapped(std::string_view text, size_t width) {
  std::vector<std::string> lines(1);
  for (const std::string_view word : split(text, ' ')) {
    if (!lines.back().empty() && display_width(lines.back()) + 1 + display_width(word) > width)
      lines.emplace_back();
    lines.back().append(lines.back().empty() ? "" : " ").append(word);
  }
  return lines;
}

// A command that runs no make has only "(none)" for a recipe, and its tools say more.
bool has_recipes(const Table& recipes) {
  return recipes.size > 1 || (recipes.size == 1 && !Named{recipes, recipes.row(0)}.is("name", kNoRow));
}

}  // namespace

void write_summary(std::ostream& out, const Summary& summary, const Style& style) {
  const Meta& meta = summary.recipes.meta;
  const Run& run = meta.recordings.at(0);
  const auto fact = [&](std::string_view label, const std::string& text) {
    if (!text.empty()) out << "  " << paint(style, Ink::bold, fmt::format("{:<10}", label)) << text << '\n';
  };
  out << '\n' << paint(style, Ink::bold, headline(run)) << "\n\n";
  const Named total{summary.recipes, summary.recipes.sum_from(0)};
  if (total.number("cpu_s")) fact("CPU", cpu_line(total));
  fact("Work", work_line(total));
  fact("Lookups", lookups_line(total));
  fact("Compiles", compiles_line(summary.compiles));
  out << '\n';

  Style narrow = style;
  if (narrow.width == 0) narrow.width = kUsualWidth;
  write_grid(out, grid_of(has_recipes(summary.recipes) ? summary.recipes : summary.tools, kRows, false),
             narrow, "  ");
  out << '\n';

  for (const std::string& warning : meta.warnings) {
    std::string_view label = "Warning";
    for (const std::string& line : wrapped(printable(warning), std::max<size_t>(narrow.width, 40) - 12)) {
      fact(std::exchange(label, ""), paint(style, Ink::yellow, line));
    }
  }
  fact("Recorded", fmt::format("{} ({}, detail {}): {}", printable(summary.file), run.source, run.detail,
                               meta.complete ? "nothing lost" : "incomplete"));
  const std::string file = summary.file.starts_with('-') ? "./" + summary.file : summary.file;
  fact("Next",
       fmt::format("ktrace report {}--by {}", summary.default_file ? "" : printable(shell_word(file)) + " ",
                   summary.compiles.size > 0 ? "compile" : "process"));
}

}  // namespace ktrace
