#include "render/diff_words.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "model/causes.h"
#include "render/grid.h"
#include "render/lists.h"

namespace ktrace::render {
namespace {

// "from 280 to 1,540 (+450%)", for a figure that both sides have.
std::string from_to(const Figures& before, const Figures& after, Figure figure) {
  const auto human = [&](const Figures& side) {
    const double value = side[figure].value();
    return is_time(figure)                  ? human_seconds(value)
           : unit_of(figure) == Unit::bytes ? human_bytes(std::llround(value))
                                            : count_text(std::llround(value), side.error(figure));
  };
  return fmt::format("from {} to {} ({})", human(before), human(after),
                     signed_share(before[figure].value(), after[figure].value()));
}

// "failed open" for open_failed, "lookup time" for lookup_s.
std::string figure_words(Figure figure) {
  if (figure == Figure::cpu_s) return "CPU time";
  if (figure == Figure::io_s) return "I/O time";
  std::string key(key_of(figure));
  std::ranges::replace(key, '_', ' ');
  const std::string stem = key.substr(0, key.rfind(' '));
  return key.ends_with(" s") ? stem + " time" : key.ends_with(" failed") ? "failed " + stem : key;
}

std::string packages_text(std::span<const std::string> names) {
  constexpr size_t kMostNames = 5;
  return printable(some_of(names, kMostNames));
}

std::string split_legend(const Diff& diff, const Diff::Split& split) {
  constexpr double kNotableRise = 0.1;
  std::string text = fmt::format("A row is a package's median run after {}, less its median run before. ",
                                 utc_text(split.time));
  text += diff.size == 0 ? "No package has a run that succeeded on both sides."
                         : fmt::format("{} of {} changed by more than its own spread.", diff.rows_that_differ,
                                       counted(static_cast<int64_t>(diff.size), "package"));
  if (std::abs(split.common_rise) >= kNotableRise)
    text += fmt::format(
        " The CPU time of the median package moved by {}, which points to the host or a shared tool.",
        signed_share(1, 1 + split.common_rise));
  if (!split.unusable_after.empty())
    text +=
        " Every run of these has since failed, or lost events: " + packages_text(split.unusable_after) + ".";
  auto [only_before, only_after] = split.only_on_one_side;
  std::erase_if(only_before, [&](const std::string& name) {
    return std::ranges::find(split.unusable_after, name) != split.unusable_after.end();
  });
  for (const auto& [side, names] : {std::pair{"before", &only_before}, {"after", &only_after}}) {
    if (!names->empty())
      text += fmt::format(" Not compared, since they succeeded only {}: {}.", side, packages_text(*names));
  }
  return text;
}

std::string runs_sentence(const Diff::PackageRuns& runs) {
  return fmt::format("These are the runs of {} that began at {} and {}; {}. {}", printable(runs.package),
                     utc_text(runs.starts[0]), utc_text(runs.starts[1]),
                     runs.runs_of_spread > 0
                         ? "noise is judged by its " + counted(runs.runs_of_spread, "earlier run")
                         : "it has too few others to show its spread",
                     runs.totals_only ? "One has been thinned, so only their totals are compared. " : "");
}

std::string title_of(const Diff& diff) {
  constexpr size_t kLongestCommand = 80;
  if (diff.split) return "ktrace diff: packages before and after " + utc_text(diff.split->time);
  if (diff.package_runs) return "ktrace diff: " + diff.package_runs->package;
  const std::vector<Run>& runs = diff.meta.recordings;
  if (runs.empty() || runs.back().is_live()) return "ktrace diff";
  return "ktrace diff: " + elide(printable(shell_line(runs.back().command)), kLongestCommand);
}

// Positive if the total rose beyond noise, and negative if it fell.
double real_change(const Diff& diff, Figure figure) {
  const auto total = std::ranges::find(diff.totals, figure, &Diff::Total::figure);
  if (total == diff.totals.end() || total->status == ChangeStatus::same) return 0;
  return diff.after[figure].value_or(0) - diff.before[figure].value_or(0);
}

std::string verdict_of_totals(const Diff& diff) {
  if (diff.mismatch || diff.before.empty() || diff.after.empty()) return "Not comparable.";
  if (diff.split && diff.rows_that_differ > 0)
    return counted(static_cast<int64_t>(diff.rows_that_differ), "package") + " changed.";
  if (diff.split && !diff.split->unusable_after.empty())
    return counted(std::ssize(diff.split->unusable_after), "package") + " failed or lost events.";
  if (diff.split) return "No package changed beyond noise.";
  if (const double rise = real_change(diff, Figure::wall_s); rise != 0)
    return rise > 0 ? "Slower." : "Faster.";
  if (const double rise = real_change(diff, Figure::cpu_s); rise != 0)
    return rise > 0 ? "More CPU time." : "Less CPU time.";
  return diff.explanation ? "The work changed, but the time is within noise."
                          : "No change in the totals beyond noise.";
}

}  // namespace

std::string_view cause_text(ChangeCause cause) {
  constexpr std::array kOthers = {"user time", "system time", "system calls", "waiting"};
  const auto index = static_cast<size_t>(cause);
  return index < kCauses.size() ? kCauses.at(index).label : kOthers.at(index - kCauses.size());
}

std::string signed_share(double before, double after) {
  if (before <= 0) return after == before ? "0.0%" : "new";
  return (after > before ? "+" : "") + human_share(after - before, before);
}

std::string evidence_text(const Figures& before, const Figures& after, std::span<const Figure> evidence) {
  std::vector<std::string> parts;
  parts.reserve(evidence.size());
  for (const Figure figure : evidence)
    parts.push_back(fmt::format("{} {}", figure_words(figure), from_to(before, after, figure)));
  return join(parts, ", ");
}

std::string option_of(const Gate& gate) {
  return fmt::format("--fail-over {}=+{}%", key_of(figure_of(gate.metric)), gate.percent);
}

Error mismatch_error(const Mismatch& mismatch, std::string_view key) {
  const char* side = mismatch.of_old ? "old" : "new";
  switch (mismatch.kind) {
    case Mismatch::Kind::unfinished:
      return Error(fmt::format("the {} recording is incomplete", side),
                   "record it again; ktrace report says what is missing");
    case Mismatch::Kind::events_lost:
      return Error(fmt::format("the {} recording is incomplete ({})", side, reason_of(mismatch.loss)),
                   "record it again");
    case Mismatch::Kind::recorded_differently:
      return Error(fmt::format("one recording is of {} at detail {}, and another of {} at detail {}",
                               name_of(mismatch.one.source), name_of(mismatch.one.detail),
                               name_of(mismatch.other.source), name_of(mismatch.other.detail)),
                   "record both with the same --source and --detail");
    case Mismatch::Kind::one_failed:
      return Error(fmt::format("only the {} build failed", side), "compare two builds that succeed");
    case Mismatch::Kind::within_error:
      return Error(fmt::format("{} is an estimate, and the limit lies within the errors", key),
                   "for exact counts, record with --count-package or --detail count");
    case Mismatch::Kind::windows_missed:
      return Error(
          fmt::format("{} is an estimate, and the {} recording missed some of its windows", key, side),
          "record it again");
    case Mismatch::Kind::run_counts_differ:
      return Error("the two sides hold different numbers of builds",
                   "give as many recordings on each, or choose with --package");
    case Mismatch::Kind::thinned:
      return Error("some of the work has been thinned past what this needs",
                   "choose a later period with --since, or leave out --recipe and --by");
    case Mismatch::Kind::nothing_in_common:
      return Error("no package has a run that succeeded on both sides of --split", "choose another time");
    case Mismatch::Kind::no_sound_run_after:
      return Error("every run of a package after --split failed, or lost events",
                   "ktrace report --by package shows how each ended");
    case Mismatch::Kind::not_measured:
      break;
  }
  return Error(fmt::format("{} was not measured", key), "record with a source and a --detail that give it");
}

std::string gate_failure_text(const GateResult& result) {
  const Figure figure = figure_of(result.gate.metric);
  std::string text = fmt::format("{} failed: {}{} went {}", option_of(result.gate), key_of(figure),
                                 result.package.empty() ? "" : " of " + result.package,
                                 from_to(result.before, result.after, figure));
  if (result.cause) text.append("; the cause is ").append(cause_text(*result.cause));
  return text;
}

Error unjudged_gate_error(const GateResult& result) {
  const Error why = mismatch_error(result.mismatch.value(), key_of(figure_of(result.gate.metric)));
  return Error(option_of(result.gate) + " cannot be judged: " + why.what(), why.fix());
}

std::string diff_legend(const Diff& diff) {
  if (diff.split) return split_legend(diff, *diff.split);
  const std::string runs = diff.package_runs ? runs_sentence(*diff.package_runs) : "";
  if (diff.explanation) {
    const bool only_wall = diff.explanation->cause != ChangeCause::waiting &&
                           real_change(diff, Figure::wall_s) != 0 && real_change(diff, Figure::cpu_s) == 0;
    return runs +
           fmt::format("The cause of the change is {}: {}.", cause_text(diff.explanation->cause),
                       evidence_text(diff.before, diff.after, diff.explanation->evidence)) +
           (only_wall ? " The CPU time is within noise, so the wall time moved by waiting, or by queueing "
                        "for a CPU."
                      : "");
  }
  return runs + (diff.before.empty() || diff.after.empty() ? "There are no totals to compare."
                                                           : "The totals are the same, but for noise.");
}

Headline diff_headline(const Diff& diff) {
  std::vector<std::string> reasons;
  const auto gates_with = [&](Verdict verdict) {
    return std::ranges::count(diff.gates, verdict, &GateResult::verdict);
  };
  const std::string of_gates = gates_with(Verdict::failed) > 0       ? "A gate failed. "
                               : gates_with(Verdict::not_judged) > 0 ? "A gate cannot be judged. "
                               : diff.gates.empty()                  ? ""
                                                                     : "All gates passed. ";
  for (const GateResult& gate : diff.gates) {
    if (gate.verdict == Verdict::failed) reasons.push_back(gate_failure_text(gate) + ".");
    if (gate.verdict == Verdict::not_judged && !diff.mismatch)
      reasons.push_back(std::string(unjudged_gate_error(gate).what()) + ".");
  }
  for (const auto& [name, figure] : {std::pair{"Wall time", Figure::wall_s}, {"CPU time", Figure::cpu_s}}) {
    if (!diff.split && diff.before.has(figure) && diff.after.has(figure))
      reasons.push_back(fmt::format("{} went {}.", name, from_to(diff.before, diff.after, figure)));
  }
  if (diff.split || diff.package_runs || diff.explanation) reasons.push_back(diff_legend(diff));
  return {title_of(diff), of_gates + verdict_of_totals(diff), join(reasons, " ")};
}

}  // namespace ktrace::render
