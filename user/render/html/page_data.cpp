// The data that the page's script reads; page/types.d.ts has its shape. It holds each process once, and the
// script adds them up. Times are microseconds, and recordings are laid end to end.
#include <cmath>

#include "base/path.h"
#include "render/html/packing.h"
#include "render/html/page.h"
#include "render/html/page_commands.h"
#include "render/html/page_metrics.h"
#include "render/lanes.h"
#include "render/wall_time.h"

namespace ktrace::render {
namespace {

using namespace std::chrono_literals;

constexpr size_t kMaxTableRows = 5000;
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
  if (const Value signal = signal_of(wait_status); signal != Value())
    return "signal " + human_value(signal, Unit::id);
  return wait_status ? json_line(json_of(exit_code_of(wait_status))) : "";
}

// About how many images the page will hold.
size_t image_count(const Page& page) {
  int64_t images = 0;
  for (const Timeline& timeline : page.timelines) {
    for (const Span& span : timeline.spans)
      images += span.wanted ? std::max(span.totals.processes, span.totals.execs) : 0;
  }
  return static_cast<size_t>(images);
}

class PageDataWriter {
 public:
  explicit PageDataWriter(const Page& page)
      : home_(home_of(page.overview.recipes)),
        metrics_(page.overview.context, page.overview.totals.is_estimated()),
        commands_(image_count(page)) {
    for (const Timeline& timeline : page.timelines) {
      const std::vector<int64_t> numbers = add_spans(timeline);
      add_wall(timeline, numbers);
      add_processes(timeline, numbers);
      offset_ += timeline.run.wall;
    }
    for (const Table& table : page.tables) add_table(table);
  }

  // Two packs, separated by a space: the data, and the commands. The data's last line is an object that has
  // all but the columns.
  std::string finish(const Page& page) {
    const std::string commands = commands_.pack();
    Json rest = {{"view", page.view},
                 {"sort", page.sort},
                 {"top", json_of(to_value<int64_t>(page.top))},
                 {"wall", micros(offset_)},
                 {"command_width", json_of(to_value<int64_t>(commands_.cut_width()))},
                 {"metrics", metrics_.definitions()},
                 {"inputs", metrics_.inputs()}};
    for (ColumnGroup* group : {&packages_, &recipes_, &compiles_, &tools_, &processes_, &spans_,
                               &critical_path_, &idle_, &loads_, &tables_}) {
      group->flush();
      rest["groups"].push_back(group->name());
    }
    return packed(text_.append(json_line(rest))) + " " + commands;
  }

 private:
  void add_interval(ColumnGroup& columns, Nanos start, Nanos end) const {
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
      add_interval(critical_path_, interval.start, interval.end);
      critical_path_.add_step("span", numbers[interval.span]);
      critical_path_.add("after", std::string(name_of(interval.after)));
      critical_path_.add("inferred", is_inferred(interval.after));
    }
    for (const IdleStretch& stretch : timeline.idle) add_interval(idle_, stretch.start, stretch.end);
    const Load& load = timeline.load;
    const auto add_series = [&](std::string_view key, const std::vector<double>& values, bool known) {
      Json hundredths = Json::array();
      for (const double value : values) hundredths.push_back(std::llround(100 * value));
      loads_.add_json(key, known ? std::move(hundredths) : Json());
    };
    add_interval(loads_, {}, timeline.run.wall);
    loads_.add("step", to_seconds(load.step) * 1e6);
    loads_.add("cores", int64_t{timeline.run.cores});
    add_series("busy", load.busy_cores, load.cpu_known);
    add_series("kernel", load.kernel_cores, load.kernel_known);
    add_series("recipes", load.recipes, true);
    std::vector<double> mebibytes = load.memory_bytes;
    for (double& value : mebibytes) value /= 1 << 20;
    add_series("memory", mebibytes, !mebibytes.empty());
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
      metrics_.add_process(processes_, image);
      commands_.add(timeline.command(image.program));
    });
  }

  void add_table(const Table& table) {
    Json columns = Json::object(), cells = Json::object();
    for (const Column& column : table.columns) {
      if (!column.brief) continue;
      columns["key"].push_back(column.key);
      columns["heading"].push_back(heading(table, column));
      columns["unit"].push_back(name_of(column.unit));
    }
    for (size_t index = 0; index < std::min(table.size, kMaxTableRows); ++index) {
      Row row = table.row(index);
      shorten_directory(table, home_, row);
      for (size_t at = 0; at < row.size(); ++at) {
        if (table.columns[at].brief) cells[std::string(table.columns[at].key)].push_back(page_json(row[at]));
      }
    }
    tables_.add("view", table.view);
    tables_.add("legend", legend_text(table.legend));
    tables_.add("size", static_cast<int64_t>(table.size));
    tables_.add_json("columns", std::move(columns));
    tables_.add_json("cells", std::move(cells));
  }

  std::string home_;
  PageMetrics metrics_;
  PageCommands commands_;
  std::string text_;
  ColumnGroup packages_{text_, "packages"}, recipes_{text_, "recipes"}, compiles_{text_, "compiles"},
      tools_{text_, "tools"}, processes_{text_, "processes"}, spans_{text_, "spans"},
      critical_path_{text_, "critical_path"}, idle_{text_, "idle"}, loads_{text_, "loads"},
      tables_{text_, "tables"};
  Numbering<std::pair<const Package*, std::string_view>> package_numbers_;
  Numbering<std::tuple<int64_t, std::string_view, std::string_view>> recipe_numbers_;
  Numbering<std::pair<const Timeline*, Id>> compile_numbers_;
  Numbering<std::string> tool_numbers_;
  int64_t span_count_ = 0;
  Nanos offset_{};
};

}  // namespace

std::string page_data(const Page& page) { return PageDataWriter(page).finish(page); }

}  // namespace ktrace::render
