// Measures what lookups cost a real build, from an existing recording or else from a new one in each round. A
// figure is the median over the compiles, or over their recipes.
#include <set>

#include "analyze/views.h"
#include "base/statistics.h"
#include "base/units.h"
#include "bench/catalog.h"
#include "bench/fixtures/children.h"
#include "bench/fixtures/files.h"
#include "store/catalog.h"
#include "store/history.h"

namespace ktrace::bench {
namespace {

constexpr int kSources = 6;

struct BuildFigure {
  const char* aspect;
  Scale scale;  // Counts are per compile, and times per recipe.
  const char* key;
  size_t percentile = 50;
};

constexpr auto kBuildFigures =
    std::to_array<BuildFigure>({{"stat a compile", Scale::count, "stat"},
                                {"failed stat a compile", Scale::count, "stat_failed"},
                                {"open a compile", Scale::count, "open"},
                                {"failed open a compile", Scale::count, "open_failed"},
                                {"lookups a recipe", Scale::ms, "lookup_s"},
                                {"lookups of the worst recipe", Scale::ms, "lookup_s", 100},
                                {"faults a recipe", Scale::ms, "fault_s"},
                                {"CPU a recipe", Scale::ms, "cpu_s"}});

// Returns the number of compiles.
int64_t record_figures(Round& round, const std::string& path, const std::string& title) {
  const store::Recordings recordings = store::open_recordings({path});
  const Table compiles = analyze::report(recordings, {"compile"}),
              recipes = analyze::report(recordings, {"recipe"});
  std::vector<Row> compile_rows, recipe_rows;
  std::set<std::pair<Value, Value>> compiling;
  for (size_t index = 0; index < compiles.size; ++index) {
    Row row = compiles.row(index);
    if (row[compiles.column("kind")] != Value("compile")) continue;
    compiling.emplace(row[compiles.column("recipe")], row[compiles.column("dir")]);
    compile_rows.push_back(std::move(row));
  }
  if (compile_rows.empty())
    throw Error(path + " holds no compiler invocation", "record a build that compiles");
  for (size_t index = 0; index < recipes.size; ++index) {
    Row row = recipes.row(index);
    if (row[0] != Value(std::string(kNoRow)) && compiling.contains({row[0], row[recipes.column("dir")]}))
      recipe_rows.push_back(std::move(row));
  }
  const Run& run = compiles.meta.recordings.at(0);
  for (const BuildFigure& figure : kBuildFigures) {
    const bool counts = figure.scale == Scale::count;
    std::vector<double> values;
    for (const Row& row : counts ? compile_rows : recipe_rows) {
      // Of estimates, only sums are right: the compiles that a window saw read far too high.
      if (counts && row[compiles.column("estimated")] == Value(true)) continue;
      if (const auto value = as_number(row[(counts ? compiles : recipes).column(figure.key)]))
        values.push_back(*value * (counts ? 1 : 1e9));
    }
    if (!values.empty())
      round.values[figure.aspect] =
          figure.percentile == 50 ? median_of(values) : percentile_of(values, figure.percentile);
    round.skip_reasons[figure.aspect] =
        !counts && recipe_rows.empty()
            ? "no compile is under a named recipe"
            : fmt::format("{} is not measured by {} at detail {}; record as root, with --detail full",
                          figure.key, name_of(run.source), name_of(run.detail));
  }
  round.note =
      fmt::format("From {}: {}, traced by {}{}.", title, counted(std::ssize(compile_rows), "compile"),
                  name_of(run.source), compiles.meta.complete ? "" : ", and incomplete");
  return std::ssize(compile_rows);
}

void trace_own_build(Round& round) {
  const std::string make = find_tool("make", "make");
  find_tool("cc", "gcc");
  round.context.reserve({.memory = 128 * kMiB, .space = 4 * kMiB});
  const std::string folder = round.context.folder();
  std::string makefile = "program:";
  for (int number = 0; number < kSources; ++number) {
    create_file(fmt::format("{}/{}.c", folder, number),
                fmt::format("#include <errno.h>\n#include <fcntl.h>\n#include <stdio.h>\n#include "
                            "<stdlib.h>\n#include <string.h>\n#include <unistd.h>\n"
                            "int {}(void) {{ return puts(strerror(errno)) < 0; }}\n",
                            number == 0 ? "main" : fmt::format("part{}", number)));
    makefile += fmt::format(" {}.o", number);
  }
  create_file(folder + "/Makefile", makefile + "\n\tcc -o $@ $^\n%.o: %.c\n\tcc -O2 -c $<\n");
  run_tool({"/proc/self/exe", "-q", "-o", "build.db", "--", make, "-s"}, folder);
  verify(record_figures(round, folder + "/build.db", "a small build of its own") == kSources,
         "not every compile was recorded");
}

// A recording that the user did not name is used only if it has every figure.
void measure(Round& round, const std::string& named_path) {
  std::string path = named_path;
  try {
    if (path.empty()) path = store::last_run_here();
    record_figures(round, path, path);
    round.last = !named_path.empty() || round.values.size() == kBuildFigures.size();
  } catch (const Error&) {
    if (!named_path.empty()) throw;
  }
  if (round.last) return;
  round.values.clear();
  trace_own_build(round);
  if (!path.empty())
    round.note +=
        fmt::format(" {} does not have all these figures; --recording reads it all the same.", path);
}

std::string build_answer(const Measurements& it) {
  if (!it.row("build: lookups a recipe").median) {
    return fmt::format("None in seconds here; a compile makes {} stat and {} open calls.",
                       it.figure("build: stat a compile"), it.figure("build: open a compile"));
  }
  const double worst = it.median("build: lookups of the worst recipe");
  return fmt::format(
      "{}: a compile makes {} stat and {} open calls, and lookups take {} of a recipe's {}, and {} at worst.",
      worst < 1000    ? "Neither"
      : worst < 60000 ? "Seconds"
                      : "Minutes",
      it.figure("build: stat a compile"), it.figure("build: open a compile"),
      it.figure("build: lookups a recipe"), it.figure("build: CPU a recipe"), human_seconds(worst / 1000));
}

}  // namespace

Experiment build_experiment(const std::string& recording) {
  if (!recording.empty()) store::open_recordings({recording});
  Case build{"build", {}, [=](Round& round) { measure(round, recording); }, false};
  for (const BuildFigure& each : kBuildFigures) build.figures.push_back({each.scale, {}, each.aspect});
  return {"build", "Do lookups cost a recipe seconds or minutes?", {{{build}}}, build_answer};
}

}  // namespace ktrace::bench
