#include "trial/trials.h"

#include <fmt/format.h>

#include <algorithm>
#include <deque>
#include <map>
#include <random>
#include <thread>

#include "base/text.h"
#include "base/units.h"
#include "render/overview.h"
#include "trial/contender.h"
#include "trial/interruption.h"
#include "trial/progress.h"

namespace ktrace::trial {
namespace {

using namespace std::chrono_literals;

constexpr int kFewestRounds = 5, kMostRounds = 100;
constexpr auto kShortestBudget = 5min;
constexpr int kRoundsInBudget = 10;

class Comparison {
 public:
  explicit Comparison(const TrialOptions& options)
      : options_(options), runner_(options.source, options.identity) {
    contenders_.push_back({plain_variant(options.command)});
    for (const std::string& variable : options.variables)
      contenders_.push_back({variant_with_variable(options.command, variable)});
    for (const std::string& line : options.other_commands) contenders_.push_back({variant_of_line(line)});
    results_.from_findings = contenders_.size() == 1;
  }

  void run() {
    warm_up_plain();
    warm_up_from(1);
    const Nanos budget =
        options_.budget.value_or(std::max<Nanos>(kShortestBudget, kRoundsInBudget * round_time(undecided())));
    if (contenders_.size() > 1) {
      progress_.note(
          options_.runs
              ? "timing " + counted(*options_.runs, "round")
              : fmt::format(
                    "timing until each result is clear, for at most {}; Ctrl-C gives the results so far",
                    human_seconds(to_seconds(budget))));
    }
    deadline_ = monotonic_now() + budget;
    const size_t singles = contenders_.size();
    const bool may_combine = results_.from_findings && singles > 2;
    run_rounds(may_combine ? deadline_ - budget / 3 : deadline_);
    if (may_combine) add_combinations();
    if (contenders_.size() > singles) {
      first_timed_ = singles;
      warm_up_from(singles);
      run_rounds(deadline_);
    }
    if (is_tree_changed()) {
      progress_.step("a last plain run, to leave its own files in place");
      time(plain());
    }
  }

  [[nodiscard]] bool has_results() const { return contenders_.front().warm_up.has_value(); }

  TrialResults results() {
    for (const Contender& each : contenders_) results_.variants.push_back(result_of(each, plain(), outputs_));
    if (outputs_) results_.outputs = static_cast<int64_t>(outputs_->size());
    if (is_tree_changed()) results_.last_built = last_run_->variant.name;
    return std::move(results_);
  }

 private:
  Contender& plain() { return contenders_.front(); }

  [[nodiscard]] bool is_tree_changed() const {
    return last_run_ != nullptr && last_run_ != &contenders_.front() &&
           (!last_run_->failure.empty() || !last_run_->differences(outputs_).empty());
  }

  [[noreturn]] void fail(const std::string& what, int wait_status, const std::string& fix) {
    for (const std::string& line : runner_.last_output()) progress_.note("| " + line);
    throw Error(what + " " + render::how_it_ended(wait_status), fix);
  }

  void prepare() {
    if (options_.prepare.empty()) return;
    const int status = runner_.time({"", {}, {"/bin/sh", "-c", options_.prepare}, ""}).wait_status;
    if (status != 0)
      fail("--prepare " + shell_word(options_.prepare), status,
           "give a command that works in a clean tree as well as in a built one");
  }

  // Nothing if a variant failed. Nothing can be compared with a plain command that fails.
  std::optional<RunResult> take_turn(Contender& contender, RunResult (Runner::*run)(const Variant&)) {
    const Nanos start = monotonic_now();
    prepare();
    last_run_ = &contender;
    const RunResult result = (runner_.*run)(contender.variant);
    contender.last_turn = monotonic_now() - start;
    if (result.wait_status == 0) return result;
    if (&contender == &plain())
      fail(contender.variant.line, result.wait_status,
           "the plain command must succeed every time that it is run");
    const std::vector<std::string> output = runner_.last_output();
    constexpr size_t kLastLines = 3;
    contender.failure =
        render::how_it_ended(result.wait_status) +
        (output.empty() ? ""
                        : ": " + join(std::span(output).last(std::min(output.size(), kLastLines)), " | "));
    return std::nullopt;
  }

  std::optional<WarmUp> warm_up(Contender& contender, bool with_findings = false) {
    if (!take_turn(contender, &Runner::record)) return std::nullopt;
    const ScopedFileIdentity acting(options_.identity);
    return read_warm_up(runner_.recording_path(), runner_.folder(), with_findings);
  }

  void warm_up_plain() {
    progress_.step("warming up, with the first of two plain runs");
    const WarmUp first = warm_up(plain()).value_or(WarmUp());
    progress_.step(fmt::format("warming up, with the second plain run; about {} left of it",
                               human_seconds(to_seconds(plain().last_turn))));
    WarmUp second = warm_up(plain(), results_.from_findings).value_or(WarmUp());
    if (options_.prepare.empty() && did_no_work(first, second)) {
      throw Error("a second run of " + plain().variant.line + " finds little or nothing to do",
                  "give --prepare a command that undoes the build, such as --prepare 'make clean'; or to "
                  "time a build that has nothing to do, --prepare true");
    }
    if (!options_.prepare.ends_with("true") && second.up_to_date) {
      throw Error(fmt::format("after --prepare {}, {} finds nothing to do", shell_word(options_.prepare),
                              plain().variant.line),
                  "give a command that undoes the build; or to time a build that has nothing to do, end that "
                  "command with '; true'");
    }
    if (first.outputs && second.outputs) outputs_.emplace(*first.outputs, *second.outputs);
    if (second.findings) {
      for (Variant& variant : variants_of_findings(options_.command, *second.findings))
        contenders_.push_back({std::move(variant)});
    }
    results_.meta = second.meta;
    plain().warm_up = std::move(second);
  }

  void warm_up_from(size_t first) {
    for (size_t index = first; index < contenders_.size(); ++index) {
      Contender& contender = contenders_[index];
      progress_.step(fmt::format(
          "warming up {}; about {} of warm-ups left", contender.variant.name,
          human_seconds(to_seconds(plain().last_turn) * static_cast<double>(contenders_.size() - index))));
      contender.warm_up = warm_up(contender);
      if (!contender.warm_up || !outputs_) continue;
      if (contender.warm_up->outputs)
        contender.unmatched =
            outputs_->unmatched(*contender.warm_up->outputs, results_.meta.recordings.at(0).cwd);
      compare_outputs(contender);
      if (contender.differing.empty()) continue;
      const ScopedFileIdentity acting(options_.identity);
      contender.first_built = outputs_->newly_changed();
    }
  }

  // A file that the plain command has left as some variant built it.
  std::optional<std::pair<const Contender*, std::string>> leftover() {
    if (std::ranges::all_of(contenders_, [](const Contender& each) { return each.first_built.empty(); }))
      return std::nullopt;
    const ScopedFileIdentity acting(options_.identity);
    for (const auto& [path, hash] : outputs_ ? outputs_->newly_changed() : Snapshot()) {
      for (const Contender& each : contenders_) {
        if (const auto found = each.first_built.find(path);
            found != each.first_built.end() && found->second == hash)
          return std::pair(&each, path);
      }
    }
    return std::nullopt;
  }

  // A variant can stay in force, as a setting in CMakeCache.txt does. A file that holds the time looks the
  // same, but not a second later.
  void check_for_leftovers() {
    if (!leftover()) return;
    std::this_thread::sleep_for(1s);
    take_turn(plain(), &Runner::time);
    const auto found = leftover();
    if (!found) return;
    results_.last_built = found->first->variant.name;
    throw Error(fmt::format("since {} ran, the plain command leaves {} as that built it", results_.last_built,
                            found->second),
                "give --prepare a command that undoes all that a variant does, such as one that removes the "
                "build folder");
  }

  // A race may spoil only one run in several, so this follows each.
  void compare_outputs(Contender& contender) {
    const ScopedFileIdentity acting(options_.identity);
    if (outputs_)
      &contender == &plain() ? outputs_->note_plain_run() : contender.differing.merge(outputs_->changed());
  }

  // A run that was suspended has lost its time, and is made again.
  std::optional<RunResult> time(Contender& contender) {
    std::optional<RunResult> result;
    was_suspended();
    do {
      result = take_turn(contender, &Runner::time);
    } while (result && was_suspended());
    if (&contender == &plain()) check_for_leftovers();
    if (result) compare_outputs(contender);
    return result;
  }

  // The plain command, and each variant that needs more runs.
  std::vector<Contender*> undecided() {
    std::vector<Contender*> some = {&plain()};
    for (size_t index = first_timed_; index < contenders_.size(); ++index) {
      Contender& each = contenders_[index];
      const bool needs_more = options_.runs
                                  ? std::ssize(each.walls) < *options_.runs
                                  : !each.judgement.decided || std::ssize(each.walls) < kFewestRounds;
      if (each.failure.empty() && needs_more) some.push_back(&each);
    }
    return some;
  }

  static Nanos round_time(const std::vector<Contender*>& round) {
    Nanos time{};
    for (const Contender* each : round) time += each->last_turn;
    return time;
  }

  void run_rounds(Nanos deadline) {
    const bool has_deadline = options_.budget || !options_.runs;
    const int most = options_.runs.value_or(contenders_.size() > 1 ? kMostRounds : 1);
    for (int number = 1; number <= most; ++number) {
      std::vector<Contender*> round = undecided();
      if (round.size() == 1 && number > 1 && contenders_.size() > 1) return;
      if (has_deadline && number > 1 && monotonic_now() + round_time(round) > deadline) {
        results_.budget_spent = true;
        return;
      }
      std::ranges::shuffle(round, random_);
      const Nanos end = monotonic_now() + round_time(round) * (most - number + 1);
      run_round(number, round,
                has_deadline ? std::min(end, std::max(deadline_, monotonic_now() + round_time(round))) : end);
    }
  }

  // Only a whole round counts.
  void run_round(int number, const std::vector<Contender*>& round, Nanos end) {
    std::map<Contender*, RunResult> results;
    for (Contender* each : round) {
      progress_.step(fmt::format("round {}, {} {} left: {}", number, options_.runs ? "about" : "at most",
                                 human_seconds(to_seconds(std::max(end - monotonic_now(), each->last_turn))),
                                 each->variant.name));
      if (const auto result = time(*each)) results[each] = *result;
    }
    for (const auto& [each, result] : results) each->add_round(result, results.at(&plain()));
  }

  // Savings do not add up, so the trials that paid are timed together: those that build the same files, and
  // all.
  void add_combinations() {
    std::vector<const Variant*> harmless, all;
    for (const Contender& each : contenders_) {
      if (!each.is_faster()) continue;
      all.push_back(&each.variant);
      if (each.differences(outputs_).empty()) harmless.push_back(&each.variant);
    }
    if (harmless.size() > 1) contenders_.push_back({combined_variant(options_.command, harmless)});
    if (all.size() > std::max<size_t>(harmless.size(), 1))
      contenders_.push_back({combined_variant(options_.command, all)});
  }

  const TrialOptions& options_;
  Runner runner_;
  Progress progress_;
  std::deque<Contender> contenders_;  // The plain command is the first.
  size_t first_timed_ = 1;            // The variants before this one have had their rounds.
  const Contender* last_run_ = nullptr;
  std::optional<PlainOutputs> outputs_;
  Nanos deadline_{};
  std::mt19937 random_{std::random_device()()};
  TrialResults results_;
};

}  // namespace

TrialOutcome run_trials(const TrialOptions& options) {
  catch_interruptions();
  Comparison comparison(options);
  TrialOutcome outcome;
  try {
    comparison.run();
  } catch (const RunInterrupted&) {
    outcome.signal = interruption();
  } catch (const Error& error) {
    outcome.signal = interruption();
    if (outcome.signal == 0 && !comparison.has_results()) throw;
    if (outcome.signal == 0) outcome.error = error;
  }
  outcome.results = comparison.results();
  if (outcome.signal != 0) outcome.results.meta.warnings.push_back({Warning::Kind::interrupted});
  outcome.results.meta.complete &= outcome.signal == 0 && !outcome.error;
  return outcome;
}

}  // namespace ktrace::trial
