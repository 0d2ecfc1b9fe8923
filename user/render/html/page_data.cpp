// The data that the page's script reads; page/types.d.ts has its shape. It holds each process once, and the
// script adds them up. Times are microseconds, and recordings are laid end to end.
#include <cmath>

#include "base/path.h"
#include "base/text.h"
#include "render/html/packing.h"
#include "render/html/page.h"
#include "render/lanes.h"
#include "render/wall_time.h"

namespace ktrace::render {
namespace {

using namespace std::chrono_literals;
using enum Counter;

constexpr std::array kCounts = {syscalls, stat, stat_failed, open, open_failed, minor_faults};
constexpr std::array kTimes = {run_ns,   user_tick_ns, system_tick_ns, lookup_ns, io_ns,  memory_ns,
                               fault_ns, spawn_ns,     exit_ns,        other_ns,  wait_ns};
constexpr size_t kMostTableRows = 5000;
// Commands are cut to fit in these, before and after packing.
constexpr size_t kCommandBytes = 16 << 20, kPackedCommandBytes = 2 << 20;
constexpr size_t kLongestCommand = 4096, kShortestCommand = 8;
constexpr auto kLaneSlack = 3ms;  // A recipe can start while the one before it is still exiting.

int64_t micros(Nanos time) { return std::chrono::round<std::chrono::microseconds>(time).count(); }

// Numbers things in order of first sight.
template <typename Key>
class Numbering {
 public:
  int64_t of(const Key& key, const auto& on_first_sight) {
    const auto [known, added] = numbers_.try_emplace(key, static_cast<int64_t>(numbers_.size()));
    if (added) on_first_sight();
    return known->second;
  }

 private:
  std::map<Key, int64_t> numbers_;
};

std::string ending_of(std::optional<int> wait_status) {
  if (const Value signal = signal_of(wait_status); signal != Value()) return "signal " + json_text(signal);
  return wait_status ? json_text(exit_code_of(wait_status)) : "";
}

class Packer {
 public:
  explicit Packer(const Page& page) : home_(home_of(page.overview.recipes)) {
    int64_t images = 1;
    for (const Timeline& timeline : page.timelines) {
      for (const Span& span : timeline.spans)
        images += span.wanted ? std::max(span.totals.processes, span.totals.execs) : 0;
    }
    command_width_ =
        std::clamp(kCommandBytes / static_cast<size_t>(images), kShortestCommand, kLongestCommand);
    for (const Timeline& timeline : page.timelines) {
      const std::vector<int64_t> numbers = add_spans(timeline);
      add_wall(timeline, numbers);
      add_processes(timeline, numbers);
      offset_ += timeline.run.wall;
    }
    for (const Table& table : page.tables) add_table(table);
  }

  // Two packs, parted by a space.
  std::string text(const Page& page) {
    const std::string commands = pack_commands();
    return packed(json_object(
               {{"view", json_text(page.view)},
                {"sort", json_text(page.sort)},
                {"top", json_text(to_value<int64_t>(page.top))},
                {"wall", json_text(micros(offset_))},
                {"command_width", json_text(cut_ ? Value(static_cast<int64_t>(command_width_)) : Value())},
                {"packages", packages_.json()},
                {"recipes", recipes_.json()},
                {"compiles", compiles_.json()},
                {"tools", tools_.json()},
                {"processes", processes_.json()},
                {"spans", spans_.json()},
                {"chain", chain_.json()},
                {"idle", idle_.json()},
                {"loads", loads_.json()},
                {"tables", tables_.json()}})) +
           " " + commands;
  }

 private:
  void add_interval(Columns& columns, Nanos start, Nanos end) const {
    columns.add_step("start", micros(offset_ + start));
    columns.add("length", micros(offset_ + end) - micros(offset_ + start));
  }

  int64_t recipe_of(const Timeline& timeline, const Span& span) {
    const Package& package = *span.package;
    const int64_t owner = package_numbers_.of({&package, timeline.run.host}, [&] {
      packages_.add("name", package.name);
      packages_.add("host", timeline.run.host);
      packages_.add("began", package.id != 0 ? utc_text(timeline.run.start + package.start) : "");
      packages_.add("ending", ending_of(package.wait_status));
    });
    return recipe_numbers_.of({owner, span.job->dir, span.job->name}, [&] {
      recipes_.add("name", span.job->name);
      recipes_.add("dir", std::string(home_.empty() ? span.job->dir : path_below(home_, span.job->dir)));
      recipes_.add_step("package", owner);
    });
  }

  std::vector<int64_t> add_spans(const Timeline& timeline) {
    std::vector<int64_t> numbers;
    std::array<Lanes, 2> lanes;
    for (const Span& span : timeline.spans) {
      numbers.push_back(span.wanted ? span_count_++ : -1);
      if (!span.wanted) continue;
      const Nanos slack = std::min<Nanos>(kLaneSlack, (span.end - span.start) / 4);
      add_interval(spans_, span.start, span.end);
      spans_.add_step("recipe", recipe_of(timeline, span));
      spans_.add("holds", int64_t{span.holds_others ? 1 : 0});
      spans_.add("guessed", int64_t{span.job->named_by == NamedBy::inference ? 1 : 0});
      spans_.add("lane", static_cast<int64_t>(
                             lanes.at(span.holds_others ? 1 : 0).take(span.start, span.end - slack)));
    }
    return numbers;
  }

  void add_wall(const Timeline& timeline, const std::vector<int64_t>& numbers) {
    for (const PathInterval& interval : timeline.critical_path) {
      if (numbers[interval.span] < 0) continue;
      add_interval(chain_, interval.start, interval.end);
      chain_.add_step("span", numbers[interval.span]);
      chain_.add("after", std::string(name_of(interval.after)));
      chain_.add("inferred", is_inferred(interval.after));
    }
    for (const IdleStretch& stretch : timeline.idle) add_interval(idle_, stretch.start, stretch.end);
    const Load& load = timeline.load;
    const auto add_series = [&](std::string_view key, const std::vector<double>& values, bool known) {
      std::string items;
      for (const double value : values)
        items.append(items.empty() ? "" : ",").append(std::to_string(std::llround(100 * value)));
      loads_.add_json(key, known ? "[" + items + "]" : "null");
    };
    add_interval(loads_, {}, timeline.run.wall);
    loads_.add("step", to_seconds(load.step) * 1e6);
    loads_.add("cores", int64_t{timeline.run.cores});
    add_series("busy", load.busy_cores, load.cpu_known);
    add_series("kernel", load.kernel_cores, load.kernel_known);
    add_series("recipes", load.recipes, true);
  }

  int64_t compile_of(const Timeline& timeline, Id id) {
    if (id == 0) return -1;
    return compile_numbers_.of({&timeline, id}, [&] {
      const Compile compile = timeline.compile(id);
      compiles_.add("name", compile.name);
      compiles_.add("kind", compile.kind);
      compiles_.add("compiler", compile.compiler);
    });
  }

  void add_processes(const Timeline& timeline, const std::vector<int64_t>& numbers) {
    timeline.for_each_image([&](const Image& image, size_t span) {
      add_interval(processes_, image.start, timeline.end_of(image));
      processes_.add_step("span", numbers[span]);
      processes_.add_step("compile", compile_of(timeline, image.compile));
      processes_.add_step("pid", image.pid);
      processes_.add("tool", tool_numbers_.of(image.tool, [&] { tools_.add("name", image.tool); }));
      processes_.add("ending", image.end ? ending_of(image.wait_status) : "running");
      processes_.add("forked", int64_t{image.forked ? 1 : 0});
      const auto add = [&](Counter counter, int64_t unit) {
        const auto value = image.counters[counter];
        processes_.add(kCounterNames.at(static_cast<size_t>(counter)),
                       value ? Value(*value / unit + *value % unit * 2 / unit) : Value());
      };
      for (const Counter counter : kCounts) add(counter, 1);
      for (const Counter counter : kTimes) add(counter, 1000);
      add(max_rss_bytes, 1 << 12);
      commands_.push_back(printable(shell_line(timeline.command(image.program))));
      cut_to_width(commands_.back());
    });
  }

  void cut_to_width(std::string& command) {
    if (command.size() <= command_width_) return;
    cut_ |= display_width(command) > command_width_;
    command = elide(command, command_width_);
    command.shrink_to_fit();
  }

  std::string pack_commands() {
    for (;;) {
      std::string text = packed(join(commands_, "\n"));
      if (text.size() <= kPackedCommandBytes || command_width_ <= kShortestCommand) return text;
      command_width_ = std::max(
          std::min(command_width_, std::ranges::max(commands_, {}, &std::string::size).size()) * 2 / 3,
          kShortestCommand);
      for (std::string& command : commands_) cut_to_width(command);
    }
  }

  void add_table(const Table& table) {
    constexpr std::array kUnits = {"text", "id", "count", "seconds", "moment", "bytes", "number"};
    Columns columns, cells;
    for (const Column& column : table.columns) {
      if (!column.brief) continue;
      columns.add("key", std::string(column.key));
      columns.add("heading", heading(table, column));
      columns.add("unit", std::string(kUnits.at(static_cast<size_t>(column.unit))));
    }
    for (size_t index = 0; index < std::min(table.size, kMostTableRows); ++index) {
      Row row = table.row(index);
      shorten_directory(table, home_, row);
      for (size_t at = 0; at < row.size(); ++at) {
        if (table.columns[at].brief) cells.add(table.columns[at].key, row[at]);
      }
    }
    tables_.add("view", table.view);
    tables_.add("legend", legend_text(table.legend));
    tables_.add("size", static_cast<int64_t>(table.size));
    tables_.add_json("columns", columns.json());
    tables_.add_json("cells", cells.json());
  }

  std::string home_;
  Columns packages_, recipes_, compiles_, tools_, processes_, spans_, chain_, idle_, loads_, tables_;
  Numbering<std::pair<const Package*, std::string_view>> package_numbers_;
  Numbering<std::tuple<int64_t, std::string_view, std::string_view>> recipe_numbers_;
  Numbering<std::pair<const Timeline*, Id>> compile_numbers_;
  Numbering<std::string> tool_numbers_;
  std::vector<std::string> commands_;
  size_t command_width_ = 0;
  bool cut_ = false;
  int64_t span_count_ = 0;
  Nanos offset_{};
};

}  // namespace

std::string page_data(const Page& page) { return Packer(page).text(page); }

}  // namespace ktrace::render
