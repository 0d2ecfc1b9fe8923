#include "render/html/page_data.h"

#include <cmath>

#include "base/path.h"
#include "model/recipe_ending.h"
#include "render/html/meanings.h"
#include "render/html/packing.h"
#include "render/html/page_commands.h"
#include "render/html/page_explanations.h"
#include "render/html/page_metrics.h"
#include "render/html/page_tables.h"
#include "render/lanes.h"

namespace ktrace::render {
namespace {

using namespace std::chrono_literals;

constexpr auto kLaneSlack = 3ms;  // A recipe can start while the one before it is still exiting.

int64_t micros(Nanos time) { return std::chrono::round<std::chrono::microseconds>(time).count(); }

constexpr size_t kLeastRoom = 500'000;

// The commands, and then the explanations, get the room that is left in a page of a comfortable size.
size_t room_after(size_t used_bytes, size_t most_bytes) {
  constexpr size_t kComfortableBytes = 9'500'000;
  return std::clamp(kComfortableBytes - std::min(used_bytes, kComfortableBytes), kLeastRoom, most_bytes);
}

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

std::string ending_of(std::optional<int> wait_status) { return wait_status ? how_it_ended(wait_status) : ""; }

PageMetrics metrics_of(const Page& page) {
  static const Context none;
  return page.overview ? PageMetrics(page.overview->context, page.overview->totals.is_estimated(), page.sort)
                       : PageMetrics(none, false, "");
}

class PageDataWriter {
 public:
  explicit PageDataWriter(const Page& page)
      : home_(page.overview         ? home_of(page.overview->recipes)
              : page.tables.empty() ? ""
                                    : page.tables[0].home),
        metrics_(metrics_of(page)) {
    for (const Timeline& timeline : page.timelines) {
      const std::vector<int64_t> numbers = add_spans(timeline);
      add_wall(timeline, numbers);
      add_processes(timeline, numbers);
      offset_ += timeline.run.wall;
    }
    for (size_t recipe = 0; recipe < recipe_endings_.size(); ++recipe) {
      const auto wait_status = recipe_endings_[recipe].wait_status();
      recipes_.add("ending", ending_of(wait_status));
      page_recipes_[recipe].failed = wait_status.value_or(0) != 0;
    }
    for (const Table& table : page.tables) add_page_table(tables_, table, page, home_);
  }

  // Four packs, with a space after each: the columns, the commands, the rest, and the explanations. A last
  // "." shows that the file is whole.
  std::string finish(const Page& page) {
    constexpr size_t kMostForCommands = 2'000'000, kMostForExplanations = 5'000'000;
    Json groups = Json::array();
    for (ColumnGroup* group : {&packages_, &recipes_, &compiles_, &tools_, &triggers_, &sources_, &processes_,
                               &spans_, &waits_, &idle_, &loads_, &tables_}) {
      group->flush();
      groups.push_back(group->name());
    }
    std::string packs = packed(text_) + " ";
    packs += commands_.pack(room_after(packs.size() + kLeastRoom, kMostForCommands)) + " ";
    const Json rest = {{"view", page.view},
                       {"sort", page.sort},
                       {"top", json_of(to_value<int64_t>(page.top))},
                       {"wall", micros(offset_)},
                       {"command_width", json_of(to_value<int64_t>(commands_.cut_width()))},
                       {"meanings", meanings_json()},
                       {"missed_s", metrics_.missed_s()},
                       {"metrics", metrics_.definitions()},
                       {"inputs", metrics_.inputs()},
                       {"groups", groups}};
    packs += packed(json_line(rest)) + " ";
    const size_t room = room_after(packs.size(), kMostForExplanations);
    const auto recipe_of_span = [this](const Timeline& timeline, size_t span) {
      return span != kNoSpan ? recipes_of_spans_.at(&timeline)[span] : -1;
    };
    return packs + packed_explanations(page_recipes_, recipe_of_span, room) + " .";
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
      packages_.add("run", timeline.package_run(package));
      packages_.add("began", package.id != 0 ? utc_text(timeline.run.start + package.start) : "");
      packages_.add("ending", ending_of(package.wait_status));
    });
    return recipe_numbers_.of({owner, span.job->dir, span.job->name}, [&] {
      recipes_.add("name", span.job->name);
      recipes_.add("dir", std::string(home_.empty() ? span.job->dir : path_below(home_, span.job->dir)));
      recipes_.add_step("package", owner);
      page_recipes_.emplace_back();
      recipe_endings_.emplace_back();
    });
  }

  int64_t trigger_of(const Timeline& timeline, const Span& span) {
    if (!span.job->is_named() || span.job->is_builder() || span.job->kind == JobKind::shell_call) return -1;
    const std::string name = timeline.explain(span).trigger;
    return name.empty() ? -1 : trigger_numbers_.of(name, [&] { triggers_.add("name", name); });
  }

  std::vector<int64_t> add_spans(const Timeline& timeline) {
    std::vector<int64_t> numbers;
    std::vector<int64_t>& recipes = recipes_of_spans_[&timeline];
    std::array<Lanes, 2> lanes;
    for (const Span& span : timeline.spans) {
      numbers.push_back(span.wanted ? span_count_++ : -1);
      recipes.push_back(span.wanted ? recipe_of(timeline, span) : -1);
      if (!span.wanted) continue;
      page_recipes_[static_cast<size_t>(recipes.back())].spans.push_back({&timeline, &span});
      const Nanos slack = std::min<Nanos>(kLaneSlack, (span.end - span.start) / 4);
      add_interval(spans_, span.start, span.end);
      spans_.add_step("recipe", recipes.back());
      spans_.add("trigger", trigger_of(timeline, span));
      spans_.add("critical", int64_t{span.critical ? 1 : 0});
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
      add_interval(waits_, interval.start, interval.end);
      waits_.add_step("span", numbers[interval.span]);
      waits_.add("inferred", is_inferred(interval.after));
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
    loads_.add("peak", to_value(timeline.run.peak_memory_bytes));
    loads_.add("cores", int64_t{timeline.run.cores});
    add_series("busy", load.busy_cores, load.cpu_known);
    add_series("kernel", load.kernel_cores, load.kernel_known);
    add_series("recipes", load.recipes, true);
    add_series("queued", load.queued_threads, !load.queued_threads.empty());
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

  int64_t source_of(const Timeline& timeline, const Image& image, int64_t compile) {
    if (compile >= 0 && compile < std::ssize(sources_of_compiles_))
      return sources_of_compiles_[static_cast<size_t>(compile)];
    const std::string dir = timeline.source_dir(image);
    const int64_t source = source_numbers_.of(dir, [&] { sources_.add("name", dir); });
    if (compile >= 0) sources_of_compiles_.push_back(source);
    return source;
  }

  void add_processes(const Timeline& timeline, const std::vector<int64_t>& numbers) {
    const std::vector<int64_t>& recipes = recipes_of_spans_.at(&timeline);
    timeline.for_each_image([&](const Image& image, size_t span) {
      recipe_endings_[static_cast<size_t>(recipes[span])].add(*timeline.spans[span].job, image);
      add_interval(processes_, image.start, timeline.end_of(image));
      processes_.add_step("span", numbers[span]);
      const int64_t compile = compile_of(timeline, image.compile);
      processes_.add_step("compile", compile);
      processes_.add("source", source_of(timeline, image, compile));
      processes_.add_step("pid", image.pid);
      processes_.add("tool", tool_numbers_.of(image.tool, [&] { tools_.add("name", image.tool); }));
      processes_.add("ending", image.end ? ending_of(image.wait_status) : "running");
      metrics_.add_process(processes_, image);
      commands_.add(timeline.command(image.program));
    });
  }

  std::string home_;
  PageMetrics metrics_;
  PageCommands commands_;
  std::string text_;
  ColumnGroup packages_{text_, "packages"}, recipes_{text_, "recipes"}, compiles_{text_, "compiles"},
      tools_{text_, "tools"}, triggers_{text_, "triggers"}, sources_{text_, "sources"},
      processes_{text_, "processes"}, spans_{text_, "spans"}, waits_{text_, "waits"}, idle_{text_, "idle"},
      loads_{text_, "loads"}, tables_{text_, "tables"};
  Numbering<std::pair<const Package*, std::string_view>> package_numbers_;
  Numbering<std::tuple<int64_t, std::string_view, std::string_view>> recipe_numbers_;
  Numbering<std::pair<const Timeline*, Id>> compile_numbers_;
  Numbering<std::string> tool_numbers_, trigger_numbers_, source_numbers_;
  std::vector<int64_t> sources_of_compiles_;
  std::vector<PageRecipe> page_recipes_;
  std::vector<RecipeEnding> recipe_endings_;
  std::map<const Timeline*, std::vector<int64_t>> recipes_of_spans_;
  int64_t span_count_ = 0;
  Nanos offset_{};
};

}  // namespace

std::string page_data(const Page& page) { return PageDataWriter(page).finish(page); }

}  // namespace ktrace::render
