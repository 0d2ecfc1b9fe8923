#include "analyze/diff/gates.h"

#include <fmt/format.h>

#include <charconv>
#include <cmath>

#include "analyze/views.h"
#include "base/text.h"
#include "model/metrics.h"

namespace ktrace::analyze {
namespace {

constexpr std::string_view kTotalKeys =
    "wall_s cpu_s kernel_s lookup_s io_s memory_s fault_s spawn_s exit_s other_s processes syscalls stat "
    "open "
    "minor_faults";
constexpr auto kTotalColumns = std::to_array<Column>({{.key = "name", .brief = true, .heading = "total"},
                                                      {"old", Unit::seconds, true},
                                                      {"new", Unit::seconds, true},
                                                      {"change", Unit::id, true},
                                                      {"status", Unit::text, true}});
constexpr auto kGateColumns = std::to_array<Column>({{.key = "name", .brief = true, .heading = "gate"},
                                                     {"old", Unit::seconds, true},
                                                     {"new", Unit::seconds, true},
                                                     {"change", Unit::id, true},
                                                     {"status", Unit::text, true},
                                                     {"limit", Unit::id, true}});

bool can_gate(const Column& column) {
  return column.unit != Unit::id && column.key != "unexplained_s" && column.key != "kernel_error_s";
}

Row row_of(std::string_view key, const Whole& before, const Whole& after, const char* status) {
  const auto value = [&](const Whole& whole) {
    const auto found = whole.figures.find(key);
    if (found == whole.figures.end()) return Value();
    return key.ends_with("_s") ? Value(found->second)
                               : Value(static_cast<int64_t>(std::llround(found->second)));
  };
  Row row = {std::string(key), value(before), value(after), Value(), std::string(status)};
  if (const auto from = as_number(row[1]), to = as_number(row[2]); from && to)
    row[3] = signed_share(*from, *to);
  return row;
}

const char* judge(Diff& diff, const Gate& gate, const Whole& before, const Whole& after) {
  const std::string name = fmt::format("--fail-over {}=+{}%", gate.key, gate.percent);
  auto trouble = why_unlike(before, after, [&](Loss loss) { return spoils_metric(loss, gate.key); });
  if (!trouble && (!before.figures.contains(gate.key) || !after.figures.contains(gate.key)))
    trouble = Error(gate.key + " was not measured", "record with a source and a --detail that give it");
  if (trouble) {
    diff.unjudged.emplace_back(name + " cannot be judged: " + trouble->what(), trouble->fix());
    return "not judged";
  }
  const double from = before.figures.at(gate.key), to = after.figures.at(gate.key);
  const bool time = gate.key.ends_with("_s");
  if (time && gate.percent < 100 * kTotalNoise) {
    diff.table.meta.warnings.push_back({Warning::Kind::gate_within_noise, {}, {name}});
  }
  if ((to - from) * 100 <= from * gate.percent) return "passed";
  if (time && to - from <= kNoiseSeconds) return "within noise";
  std::string sentence = fmt::format("{} failed: {} went {}", name, gate.key, from_to(gate.key, from, to));
  if (const auto cause = Change(before.figures, after.figures, kTotalNoise).cause_of(gate.key))
    sentence += "; the cause is " + *cause;
  diff.failures.push_back(sentence);
  return "failed";
}

}  // namespace

Gate parse_gate(const std::string& text) {
  const size_t equals = std::min(text.find('='), text.size());
  Gate gate{text.substr(0, equals)};
  std::string_view limit = std::string_view(text).substr(std::min(equals + 1, text.size()));
  if (limit.starts_with('+')) limit.remove_prefix(1);
  const auto [rest, error] =
      std::from_chars(limit.begin(), limit.end(), gate.percent, std::chars_format::fixed);
  if (error != std::errc() || std::string_view(rest, limit.end()) != "%" || !std::isfinite(gate.percent) ||
      std::signbit(gate.percent))
    throw Error("--fail-over " + text + " is not KEY=+N%", "write it as in: --fail-over open=+10%");
  std::string keys;
  for (const Metric& metric : metrics()) {
    if (can_gate(metric.column)) keys.append(" ").append(metric.column.key);
  }
  if (gate.key.empty() || !has_word(keys, gate.key))
    throw Error("--fail-over " + text + " names no metric", "use one of:" + keys);
  return gate;
}

Whole whole_of(const store::Recordings& recordings, const Query& query) {
  const Table packages = report(recordings, {"package", query.recipe, query.package});
  Whole whole{packages.meta, {}};
  whole.finished = std::ranges::all_of(recordings, [](const auto& each) { return each->run().finished; });
  const Row sum = packages.sum_from(0);
  for (const Metric& metric : metrics()) {
    const auto number = as_number(sum[packages.column(metric.column.key)]);
    if (number && packages.size > 0) whole.figures[metric.column.key] = *number;
  }
  // A live recording lasts for as long as its recorder ran, whatever was built.
  const bool all_of_a_command = !query.is_filtered() && std::ranges::all_of(recordings, [](const auto& each) {
    return !each->run().is_live();
  });
  for (size_t index = 0; index < packages.size; ++index) {
    const auto own = as_number(packages.row(index)[packages.column("wall_s")]);
    whole.figures["wall_s"] =
        all_of_a_command ? whole.meta.wall_s : whole.figures["wall_s"] + own.value_or(0);
  }
  return whole;
}

bool has_failed(const Meta& meta) {
  return std::ranges::any_of(meta.recordings,
                             [](const Run& run) { return run.wait_status.value_or(0) != 0; });
}

std::optional<Error> why_unlike(const Whole& before, const Whole& after,
                                const std::function<bool(Loss)>& matters) {
  for (const auto& [side, whole] : {std::pair{"old", &before}, {"new", &after}}) {
    const std::string incomplete = fmt::format("the {} recording is incomplete", side);
    if (!whole->finished) return Error(incomplete, "record it again; ktrace report says what is missing");
    for (const auto& [loss, events] : whole->meta.losses) {
      if (matters(loss)) return Error(fmt::format("{} ({})", incomplete, reason_of(loss)), "record it again");
    }
    for (const Run& run : whole->meta.recordings) {
      const Run& first = before.meta.recordings.empty() ? run : before.meta.recordings.front();
      if (run.source == first.source && run.detail == first.detail) continue;
      return Error(
          fmt::format("one recording is of {} at detail {}, and another of {} at detail {}",
                      name_of(first.source), name_of(first.detail), name_of(run.source), name_of(run.detail)),
          "record both with the same --source and --detail");
    }
  }
  if (has_failed(before.meta) == has_failed(after.meta)) return std::nullopt;
  return Error(fmt::format("only the {} build failed", has_failed(before.meta) ? "old" : "new"),
               "compare two builds that succeed");
}

void add_totals_and_gates(Diff& diff, const Whole& before, const Whole& after, std::span<const Gate> gates) {
  const Change change(before.figures, after.figures, kTotalNoise);
  std::vector<Row> totals, verdicts;
  for (const std::string_view key : split(kTotalKeys, ' ')) {
    if (before.figures.contains(key) && after.figures.contains(key))
      totals.push_back(row_of(key, before, after, change.moved(key) ? "changed" : "same"));
  }
  for (const Gate& gate : gates) {
    verdicts.push_back(row_of(gate.key, before, after, judge(diff, gate, before, after)));
    verdicts.back().emplace_back(fmt::format("+{}%", gate.percent));
  }
  const auto reason = change.reason();
  diff.table.meta.extras = {{"cause", reason ? Value(reason->cause) : Value()},
                            {"evidence", reason ? Value(reason->evidence) : Value()}};
  diff.table.annexes = {table_in_order("totals", {}, kTotalColumns, std::move(totals)),
                        table_in_order("gates", {}, kGateColumns, std::move(verdicts))};
  diff.table.legend =
      reason ? fmt::format("The cause of the change is {}: {}.", reason->cause, reason->evidence)
      : before.figures.empty() || after.figures.empty() ? "There are no totals to compare."
                                                        : "The totals are the same, but for noise.";
}

}  // namespace ktrace::analyze
