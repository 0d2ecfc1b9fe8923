#include "bench/results.h"

#include <array>

#include "base/statistics.h"

namespace ktrace::bench {
namespace {

struct ScaleInfo {
  const char* unit;
  double nanoseconds;  // Per unit; 0 if the unit is not a time.
};

constexpr auto kScales = std::to_array<ScaleInfo>(
    {{"ns", 1}, {"us", 1e3}, {"ms", 1e6}, {"MB/s", 0}, {"%", 0}, {"count", 0}, {"ratio", 0}});

const ScaleInfo& info_of(Scale scale) { return kScales.at(static_cast<size_t>(scale)); }

bool is_cost(Scale scale) { return scale == Scale::mb_per_s || info_of(scale).nanoseconds > 0; }

double in_unit(double value, Scale scale) {
  return scale == Scale::mb_per_s ? 1e3 / value : is_cost(scale) ? value / info_of(scale).nanoseconds : value;
}

std::optional<double> quotient(std::optional<double> over, std::optional<double> under) {
  return over && under && *under > 0 ? std::optional(*over / *under) : std::nullopt;
}

Result result_of(const Case& subject, const FigureSpec& figure, const Samples& samples,
                 const std::vector<double>& floor) {
  Result result{.name = subject.name + (figure.aspect.empty() ? "" : ": " + figure.aspect),
                .experiment = "",
                .unit = info_of(figure.scale).unit,
                .reference = figure.reference,
                .rounds = std::ssize(samples.values),
                .skipped = samples.skipped,
                .note = samples.note};
  if (samples.values.empty()) return result;
  std::vector<double> values = samples.values;
  for (double& value : values) value = in_unit(value, figure.scale);
  result.min = std::ranges::min(values);
  result.median = median_of(values);
  // A single round was read from a recording, perhaps of another host.
  if (is_cost(figure.scale) && values.size() > 1 && !floor.empty()) {
    const double cost = median_of(samples.values) * (figure.scale == Scale::mb_per_s ? double{kPage} : 1.0);
    result.syscall_equivalents = cost / median_of(floor);
  }
  return result;
}

constexpr Column number(std::string_view key, std::string_view heading) {
  return {.key = key, .unit = Unit::number, .brief = true, .heading = heading};
}

constexpr size_t kAgainstColumns = 3;
constexpr auto kColumns =
    std::to_array<Column>({{.key = "name", .brief = true, .heading = "case"},
                           {"experiment"},
                           number("min", "min"),
                           number("median", "median"),
                           {"unit", Unit::id, true},
                           {"rounds", Unit::id},
                           number("reference", "ref"),
                           {.key = "skipped", .brief = true, .paragraph = true, .label = "Skipped: "},
                           number("ratio", "ratio"),
                           number("reference_ratio", "ref's"),
                           {"baseline"},
                           number("syscall_equivalents", "calls"),
                           {.key = "note", .brief = true, .paragraph = true},
                           {"against_min", Unit::number},
                           number("against_median", "other"),
                           number("against_ratio", "/other")});

}  // namespace

std::vector<Result> results_of(std::string_view experiment, const Group& group, const Measured& measured) {
  std::vector<Result> results;
  const std::vector<FigureSpec>& firsts = group.cases[0].figures;
  for (const Case& each : group.cases) {
    for (const FigureSpec& figure : each.figures) {
      Result result = result_of(each, figure, measured.figures.at(results.size()), measured.floor);
      result.experiment = experiment;
      const auto like = std::ranges::find(firsts, figure.aspect, &FigureSpec::aspect);
      if (&each != group.cases.data() && like != firsts.end() && like->scale == figure.scale &&
          is_cost(figure.scale)) {
        const Result& base = results[static_cast<size_t>(like - firsts.begin())];
        result.baseline = base.name;
        result.ratio = quotient(result.median, base.median);
        result.reference_ratio =
            figure.reference_ratio ? figure.reference_ratio : quotient(figure.reference, base.reference);
      }
      results.push_back(std::move(result));
    }
  }
  return results;
}

Measured nothing_measured(const Group& group, const std::string& reason) {
  Measured measured;
  for (const Case& each : group.cases)
    measured.figures.insert(measured.figures.end(), each.figures.size(), {{}, reason, ""});
  return measured;
}

Table table_of(const std::vector<Result>& results, Meta meta, bool against) {
  const auto columns = std::span(kColumns).first(kColumns.size() - (against ? 0 : kAgainstColumns));
  std::vector<Row> rows;
  rows.reserve(results.size());
  for (const Result& it : results) {
    rows.push_back({it.name, it.experiment, to_value(it.min), to_value(it.median), it.unit, it.rounds,
                    to_value(it.reference), text_or_null(it.skipped), to_value(it.ratio),
                    to_value(it.reference_ratio), text_or_null(it.baseline), to_value(it.syscall_equivalents),
                    text_or_null(it.note), to_value(it.against_min), to_value(it.against_median),
                    to_value(quotient(it.median, it.against_median))});
    rows.back().resize(columns.size());
  }
  return table_in_order("bench", std::move(meta), columns, std::move(rows));
}

}  // namespace ktrace::bench
