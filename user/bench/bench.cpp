#include "bench/bench.h"

#include <strings.h>

#include "base/files.h"
#include "base/text.h"
#include "bench/catalog.h"
#include "bench/conditions.h"
#include "bench/saved_results.h"
#include "bench/scratch.h"
#include "bench/supervisor.h"
#include "render/render.h"

namespace ktrace::bench {
namespace {

constexpr const char* kLegend =
    "ref: on the reference host. ratio: to the nearest like row above that has none; ref's: the same on the "
    "reference host. calls: in getppid calls.";

std::vector<Experiment> choose(const BenchOptions& options) {
  std::vector<Experiment> all = experiments(options.recording);
  const auto names = [](const std::string& word, const Experiment& each) {
    return strcasecmp(word.c_str(), std::string(each.name).c_str()) == 0;
  };
  for (const std::string& word : options.names) {
    if (std::ranges::any_of(all, std::bind_front(names, word))) continue;
    throw Error("there is no experiment named " + shell_word(word),
                "choose from: " + join(experiment_names(), " "));
  }
  std::erase_if(all, [&](const Experiment& each) {
    return !options.names.empty() &&
           std::ranges::none_of(options.names, [&](const std::string& word) { return names(word, each); });
  });
  return all;
}

// Reports progress on stderr: one changing line on a terminal, and otherwise a line for each experiment.
class Progress {
 public:
  explicit Progress(size_t experiments) : total_(experiments) {}
  ~Progress() { clear(); }
  Progress(const Progress&) = delete;
  Progress& operator=(const Progress&) = delete;

  void show(const Experiment& experiment, const Group& group) {
    const bool fresh = &group == experiment.plan.data();
    begun_ += fresh ? 1 : 0;
    const std::string line = fmt::format("ktrace: [{}/{}] {}", begun_, total_, experiment.name);
    clear();
    if (terminal_ || fresh)
      write_all(STDERR_FILENO, terminal_ ? elide(line + ": " + group.cases[0].name, width_) : line + "\n");
  }

 private:
  void clear() const {
    if (terminal_) write_all(STDERR_FILENO, "\r" + std::string(width_, ' ') + "\r");
  }

  bool terminal_ = isatty(STDERR_FILENO) != 0;
  size_t width_ = std::max<size_t>(render::style_for(STDERR_FILENO).width, 40) - 1;
  size_t total_, begun_ = 0;
};

// A group or a check that fails makes the table incomplete. A case that cannot run here does not.
std::vector<Result> run_group(std::string_view experiment, const Group& group, const BenchSettings& settings,
                              StopSignals& stop, Meta& meta) {
  Measured measured = nothing_measured(group, "the run was interrupted");
  std::string failure;
  try {
    if (stop.caught() == 0) {
      measured = unpack(run_supervised(settings, group.own_pid_namespace, stop, [&](BenchContext& context) {
        pin_to(settings.cpu);
        return pack(take_rounds(group, context, schedule_of(settings)));
      }));
    }
    const auto failed = std::ranges::find_if(measured.figures, &Samples::failed);
    if (failed != measured.figures.end()) failure = failed->skipped;
  } catch (const std::exception& error) {
    measured = nothing_measured(group, failure = error.what());
  }
  if (!failure.empty() && stop.caught() == 0) {
    meta.complete = false;
    meta.warnings.push_back({Warning::Kind::case_failed, {}, {std::string(experiment), failure}});
  }
  return results_of(experiment, group, measured);
}

std::string answer_of(const Experiment& experiment, const Measurements& evidence) {
  try {
    return experiment.answer != nullptr ? experiment.answer(evidence) : "";
  } catch (const Error& error) {
    return fmt::format("None here, since {}.", error.what());
  }
}

}  // namespace

std::string list_of_experiments() {
  std::string list = "Experiments:";
  for (const Experiment& each : experiments("")) list += fmt::format("\n  {:8} {}", each.name, each.question);
  return list;
}

std::vector<std::string> experiment_names() {
  std::vector<std::string> names;
  for (const Experiment& each : experiments("")) names.emplace_back(each.name);
  return names;
}

BenchOutcome bench(const BenchOptions& options) {
  const std::vector<Experiment> chosen = choose(options);
  const SavedResults saved = options.against.empty() ? SavedResults() : read_saved(options.against);
  StopSignals stop;
  const BenchSettings settings = choose_settings(options.quick, options.dir);
  remove_abandoned_scratch(settings.dir);
  Meta meta;
  meta.conditions = read_conditions(settings);
  meta.against_conditions = saved.conditions;
  meta.warnings = condition_warnings(meta.conditions, saved.conditions);

  const Nanos start = monotonic_now();
  std::vector<Result> all;
  std::vector<Section> sections;
  bool any_matched = false;
  Progress progress(chosen.size());
  for (const Experiment& experiment : chosen) {
    if (stop.caught() != 0) break;
    const size_t first = all.size();
    for (const Group& group : experiment.plan) {
      if (stop.caught() == 0) progress.show(experiment, group);
      std::ranges::move(run_group(experiment.name, group, settings, stop, meta), std::back_inserter(all));
    }
    const std::span results = std::span(all).subspan(first);
    any_matched |= attach_saved_figures(saved, results);
    sections.push_back({std::string(experiment.name), std::string(experiment.question),
                        answer_of(experiment, {results, meta}), results.size()});
  }
  meta.wall_s = to_seconds(monotonic_now() - start);
  if (!options.against.empty() && !any_matched)
    meta.warnings.push_back({Warning::Kind::nothing_to_set_beside, {}, {options.against}});
  if (stop.caught() != 0) {
    meta.complete = false;
    meta.warnings.push_back({Warning::Kind::interrupted});
  }
  BenchOutcome outcome{table_of(all, std::move(meta), !options.against.empty()), stop.caught()};
  outcome.table.sections = std::move(sections);
  outcome.table.legend = kLegend;
  return outcome;
}

}  // namespace ktrace::bench
