#include "bench/bench.h"

#include <strings.h>

#include "base/files.h"
#include "base/text.h"
#include "bench/catalog.h"
#include "bench/conditions.h"
#include "bench/keeper.h"
#include "bench/saved.h"
#include "bench/scratch.h"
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
    std::string list;
    for (const Experiment& each : all) list.append(" ").append(each.name);
    throw Error("there is no experiment named " + shell_word(word), "choose from:" + list);
  }
  std::erase_if(all, [&](const Experiment& each) {
    return !options.names.empty() &&
           std::ranges::none_of(options.names, [&](const std::string& word) { return names(word, each); });
  });
  return all;
}

// On a terminal it is one line that changes; elsewhere, a line for each experiment.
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
std::vector<Result> run_group(std::string_view experiment, const Group& group, const Setting& setting,
                              StopSignals& stop, Meta& meta) {
  Measured measured = nothing_measured(group, "the run was interrupted");
  std::string failure;
  try {
    if (stop.caught() == 0) {
      measured = unpack(run_kept(setting, group.own_pids, stop, [&](Site& site) {
        pin_to(setting.cpu);
        return pack(take_rounds(group, site, schedule_of(setting)));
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

std::string answer_of(const Experiment& experiment, const Evidence& evidence) {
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

Benched bench(const BenchOptions& options) {
  const std::vector<Experiment> chosen = choose(options);
  const Saved saved = options.against.empty() ? Saved() : read_saved(options.against);
  StopSignals stop;
  const Setting setting = setting_for(options.quick, options.dir);
  sweep_scratch(setting.dir);
  Meta meta;
  meta.conditions = read_conditions(setting);
  meta.against_conditions = saved.conditions;
  meta.warnings = cautions(meta.conditions, saved.conditions);

  const Nanos start = monotonic_now();
  std::vector<Result> all;
  std::vector<Section> sections;
  bool any_beside = false;
  Progress progress(chosen.size());
  for (const Experiment& experiment : chosen) {
    if (stop.caught() != 0) break;
    const size_t first = all.size();
    for (const Group& group : experiment.plan) {
      if (stop.caught() == 0) progress.show(experiment, group);
      std::ranges::move(run_group(experiment.name, group, setting, stop, meta), std::back_inserter(all));
    }
    const std::span results = std::span(all).subspan(first);
    any_beside |= set_beside(saved, results);
    sections.push_back({std::string(experiment.name), std::string(experiment.question),
                        answer_of(experiment, {results, meta}), results.size()});
  }
  meta.wall_s = to_seconds(monotonic_now() - start);
  if (!options.against.empty() && !any_beside)
    meta.warnings.push_back({Warning::Kind::nothing_to_set_beside, {}, {options.against}});
  if (stop.caught() != 0) {
    meta.complete = false;
    meta.warnings.push_back({Warning::Kind::interrupted});
  }
  Benched benched{table_of(all, std::move(meta), !options.against.empty()), stop.caught()};
  benched.table.sections = std::move(sections);
  benched.table.legend = kLegend;
  return benched;
}

}  // namespace ktrace::bench
