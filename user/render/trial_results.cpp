#include "render/trial_results.h"

#include <fmt/format.h>

#include <algorithm>
#include <cmath>

#include "base/text.h"
#include "base/units.h"
#include "render/diff_words.h"
#include "render/lists.h"

namespace ktrace::render {
namespace {

constexpr auto kTrialColumns = std::to_array<Column>({
    {.key = "name", .brief = true, .heading = "variant"},
    {"finding"},
    {"runs", Unit::count, true},
    {"wall_s", Unit::seconds, true},
    {"cpu_s", Unit::seconds, true},
    {.key = "saving_s", .unit = Unit::seconds, .brief = true, .heading = "saves"},
    {.key = "saving_error_s", .unit = Unit::seconds, .brief = true, .heading = "+/-"},
    {"cpu_saving_s", Unit::seconds},
    {"cpu_saving_error_s", Unit::seconds},
    {"saving_max_s", Unit::seconds},
    {.key = "peak_memory_bytes", .unit = Unit::bytes, .brief = true, .heading = "memory"},
    {"cause"},
    {"outputs"},
    {"differing"},
    {"verdict"},
    {"result", Unit::text, true},
    {"decided", Unit::id},
    {"command"},
    {.key = "summary", .brief = true, .paragraph = true},
});

std::string files_text(const std::vector<std::string>& paths) {
  constexpr size_t kMostNamed = 4;
  return some_of(paths, kMostNamed);
}

std::string_view cause_of(const VariantResult& variant) {
  return variant.by_overlap ? "parallelism" : variant.cause ? cause_text(*variant.cause) : "";
}

std::string outputs_sentence(const VariantResult& variant, const TrialResults& results) {
  if (!variant.outputs) return "";
  if (variant.verdict == TrialVerdict::baseline) {
    if (!results.outputs) return "The files that it writes could not be seen, so none was compared.";
    if (*results.outputs == 0) return "It writes no file.";
    const std::string writes = "It writes " + counted(*results.outputs, "file");
    return variant.differing.empty()
               ? writes + ", the same each time."
               : fmt::format("{}. These differ from run to run, and so were not compared: {}.", writes,
                             files_text(variant.differing));
  }
  if (variant.outputs == Outputs::differ)
    return "These outputs differ: " + files_text(variant.differing) + ".";
  if (results.outputs.value_or(0) == 0) return "";
  return variant.outputs == Outputs::same ? "The outputs are the same."
                                          : "No output that could be compared differs.";
}

std::string change_text(double saving, double after) {
  return human_share(std::abs(saving), after + saving) + (saving >= 0 ? " less" : " more");
}

std::string summary_of(const VariantResult& variant, const TrialResults& results) {
  std::vector<std::string> sentences;
  if (!variant.findings.empty()) sentences.push_back("For " + join(variant.findings, ", ") + ".");
  if (!variant.failure.empty()) sentences.push_back("It " + variant.failure);
  if (variant.saving && variant.cpu_saving && variant.verdict != TrialVerdict::no_difference) {
    const std::string_view cause = cause_of(variant);
    const bool cpu_moved = std::abs(variant.cpu_saving->mean) > variant.cpu_saving->error.value_or(INFINITY);
    sentences.push_back(fmt::format(
        "{} wall time{}{}.", change_text(variant.saving->mean, variant.wall_s.value_or(0)),
        cpu_moved ? " and " + change_text(variant.cpu_saving->mean, variant.cpu_s.value_or(0)) + " CPU time"
                  : "",
        cause.empty() ? "" : fmt::format(", mostly by {}", cause)));
  } else if (variant.saving && !variant.decided) {
    sentences.emplace_back("Too few runs to show a difference, or to rule one out.");
  }
  if (std::string outputs = outputs_sentence(variant, results); !outputs.empty())
    sentences.push_back(std::move(outputs));
  return join(sentences, " ");
}

template <typename Enum, size_t kSize>
Value name_or_null(const std::optional<Enum>& value, const std::array<std::string_view, kSize>& names) {
  return text_or_null(value ? names.at(static_cast<size_t>(*value)) : "");
}

Row row_of(const VariantResult& variant, const TrialResults& results) {
  const auto mean = [](const std::optional<MeanWithError>& figure) {
    return figure ? Value(figure->mean) : Value();
  };
  const auto error = [](const std::optional<MeanWithError>& figure) {
    return figure ? to_value(figure->error) : Value();
  };
  return {variant.name,
          text_or_null(join(variant.findings, "+")),
          variant.runs,
          to_value(variant.wall_s),
          to_value(variant.cpu_s),
          mean(variant.saving),
          error(variant.saving),
          mean(variant.cpu_saving),
          error(variant.cpu_saving),
          to_value(variant.saving_max_s),
          to_value(variant.peak_memory_bytes),
          text_or_null(cause_of(variant)),
          name_or_null(variant.outputs, kOutputsNames),
          variant.outputs && results.outputs ? Value(variant.differing) : Value(),
          name_or_null(variant.verdict, kTrialVerdictNames),
          variant.verdict == TrialVerdict::no_difference && !variant.decided
              ? Value(std::string("unclear"))
              : name_or_null(variant.verdict, kTrialVerdictNames),
          variant.decided,
          variant.command,
          text_or_null(summary_of(variant, results))};
}

// The variants ran in different rounds on a host whose speed drifts, so their shares are compared, not their
// seconds.
const VariantResult* fastest_of(const TrialResults& results, bool may_differ) {
  const VariantResult* best = nullptr;
  double best_share = 0;
  for (const VariantResult& each : results.variants) {
    if (each.verdict != TrialVerdict::faster || !each.saving ||
        (each.outputs == Outputs::differ && !may_differ))
      continue;
    const double share = each.saving->mean / (each.saving->mean + each.wall_s.value_or(0));
    if (share <= best_share) continue;
    best = &each;
    best_share = share;
  }
  return best;
}

std::string legend_of(const TrialResults& results) {
  std::string text;
  if (results.from_findings && results.variants.size() == 1 && results.meta.complete) {
    text =
        "None of this command's findings has a trial that can run here. For the fixes that need an edit, "
        "record it with ktrace and then run ktrace findings. "
        "--env or --with times a change of your own.";
  } else if (std::ranges::none_of(results.variants,
                                  [](const VariantResult& each) { return each.runs > 0; })) {
    text = "Nothing was timed.";
  } else if (fastest_of(results, true) == nullptr) {
    text = "No variant was shown to be faster.";
  }
  if (results.budget_spent)
    text += (text.empty() ? "" : " ") + std::string("The time ran out; --budget gives more.");
  if (!results.last_built.empty())
    text += (text.empty() ? "" : " ") + printable("The tree holds what " + results.last_built + " built.");
  return text;
}

}  // namespace

Table trial_table(const TrialResults& results) {
  std::vector<Row> rows;
  rows.reserve(results.variants.size());
  for (const VariantResult& variant : results.variants) rows.push_back(row_of(variant, results));
  const VariantResult* best = fastest_of(results, false);
  const VariantResult* fastest = fastest_of(results, true);
  Meta meta = results.meta;
  meta.overhead_s.reset();  // The timed runs had no probes.
  meta.named_share.reset();
  meta.extras = {{"best", best != nullptr ? Value(best->command) : Value()},
                 {"fastest", fastest != nullptr ? Value(fastest->command) : Value()},
                 {"outputs", to_value(results.outputs)},
                 {"budget_spent", results.budget_spent}};
  Table table = table_in_order("try", std::move(meta), kTrialColumns, std::move(rows));
  table.legend = legend_of(results);
  if (best != nullptr)
    table.suggestions.push_back(
        {best->outputs == Outputs::same ? "Use:" : "Use this, though not every output could be compared:",
         best->command});
  if (fastest != best && fastest != nullptr) {
    table.suggestions.push_back(
        {fmt::format(
             "{} you can accept that {} changed or missing ({}), use:", best != nullptr ? "Or, if" : "If",
             counted(std::ssize(fastest->differing), "output is", "outputs are"),
             files_text(fastest->differing)),
         fastest->command});
  }
  return table;
}

}  // namespace ktrace::render
