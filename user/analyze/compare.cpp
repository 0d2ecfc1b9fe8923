#include "analyze/compare.h"

#include <unordered_map>

#include "analyze/compile_labels.h"
#include "analyze/meta.h"
#include "analyze/query.h"
#include "base/statistics.h"
#include "model/metrics.h"

namespace ktrace::analyze {
namespace {

constexpr auto kSourceColumns = std::to_array<Column>({{.key = "name", .brief = true, .heading = "source"},
                                                       {"processes", Unit::count, true},
                                                       {"compiles", Unit::count, true},
                                                       {"argv_known", Unit::count, true},
                                                       {"minor_faults", Unit::count, true},
                                                       {"user_s", Unit::seconds, true},
                                                       {"system_s", Unit::seconds, true},
                                                       {"latency_p50_s", Unit::seconds, true},
                                                       {"latency_p99_s", Unit::seconds, true},
                                                       {"observer_cpu_s", Unit::seconds, true},
                                                       {"lost", Unit::count, true}});
constexpr std::array kBriefMetrics = {MetricId::processes,    MetricId::cpu_s, MetricId::system_s,
                                      MetricId::minor_faults, MetricId::stat,  MetricId::open,
                                      MetricId::kernel_s};

// Identifies a process across sources, though pids are reused: its time of birth, and its pid.
using Identity = std::pair<Nanos, int>;

class Reference {
 public:
  explicit Reference(std::span<const Observation> observations) {
    const auto found = std::ranges::find_if(
        observations, [](const Observation& each) { return each.started && each.kernel_stamps; });
    if (found == observations.end()) return;
    for (const Observation::Birth& birth : found->births) births_[birth.pid].push_back(birth.stamped);
    if (found->run.measured.has(Measure::every_command)) last_commands_ = last_commands(*found);
  }

  // The connector stamps a fork a little before BPF does. The time is 0 if the reference never saw the fork.
  [[nodiscard]] Identity identity(int pid, Nanos seen) const {
    constexpr std::chrono::milliseconds kSlack{100};
    const auto known = births_.find(pid);
    if (known == births_.end()) return {{}, pid};
    const auto later = std::ranges::upper_bound(known->second, seen + kSlack);
    return {later == known->second.begin() ? Nanos() : *std::prev(later), pid};
  }

  // The hash of the last command line that each process was seen to have, if that was read.
  [[nodiscard]] std::map<Identity, std::optional<uint64_t>> last_commands(const Observation& seen) const {
    std::map<Identity, std::optional<uint64_t>> commands;
    std::unordered_map<int, Identity> current;
    for (const auto& [id, image] : seen.images) {
      if (image.forked) current[image.pid] = identity(image.pid, seen.origin + image.start);
      const auto hash = seen.command_hashes.find(image.program);
      commands[current[image.pid]] =
          hash != seen.command_hashes.end() ? std::optional(hash->second) : std::nullopt;
    }
    return commands;
  }

  // A poller that saw a child only before its exec has its parent's arguments, and cannot tell.
  [[nodiscard]] Value count_right_commands(const Observation& seen) const {
    if (last_commands_.empty() && !seen.kernel_stamps) return {};
    return std::ranges::count_if(last_commands(seen), [&](const auto& command) {
      const auto truth = last_commands_.find(command.first);
      return command.second && (truth == last_commands_.end() || truth->second == command.second);
    });
  }

 private:
  std::unordered_map<int, std::vector<Nanos>> births_;
  std::map<Identity, std::optional<uint64_t>> last_commands_;
};

std::vector<Nanos> latencies(const Observation& seen, const Reference& reference) {
  std::vector<Nanos> all;
  for (const Observation::Birth& birth : seen.births) {
    const Nanos born =
        seen.kernel_stamps ? birth.stamped : reference.identity(birth.pid, birth.stamped).first;
    if (born != Nanos()) all.push_back(std::max(birth.delivered - born, Nanos()));
  }
  return all;
}

Value percentile(const std::vector<Nanos>& delays, size_t percent) {
  return delays.empty() ? Value() : to_seconds(percentile_of(delays, percent));
}

void add_image(Totals& totals, const Observation& seen, const Image& image) {
  totals.add(image, image.start, image.end.value_or(seen.run.wall));
}

Totals totals_of(const Observation& seen) {
  Totals whole;
  for (const auto& [id, image] : seen.images) add_image(whole, seen, image);
  return whole;
}

Value total_metric(MetricId metric, const Totals& totals) {
  return metric_of(metric).of(totals, context_of(totals, {}));
}

Row source_row(const Observation& seen, const Reference& reference) {
  Row row = {seen.name};
  if (seen.started) {
    const Totals whole = totals_of(seen);
    const std::vector<Nanos> delays = latencies(seen, reference);
    int64_t lost = 0;
    for (const auto& [reason, events] : seen.run.lost) lost += events;
    row.insert(row.end(),
               {whole.processes, static_cast<int64_t>(seen.compiles.size()),
                reference.count_right_commands(seen), total_metric(MetricId::minor_faults, whole),
                total_metric(MetricId::user_s, whole), total_metric(MetricId::system_s, whole),
                percentile(delays, 50), percentile(delays, 99), to_seconds(seen.observer_cpu), lost});
  }
  row.resize(kSourceColumns.size());
  return row;
}

Meta meta_of_sources(std::span<const Observation> observations) {
  Meta meta;
  for (const Observation& seen : observations) {
    if (seen.started) add_run(meta, seen.run, {&seen.run, 1}, seen.name);
    if (!seen.started) meta.warnings.emplace_back(seen.run.warnings.at(0)).label = seen.name;
    meta.wall_s = to_seconds(seen.run.wall);
  }
  return meta;
}

struct ComparedCompile {
  Row labels;  // From the best source that saw it.
  std::map<const Observation*, Totals> sightings;
};

Row labels_of(const Observation& seen, const Compile& compile) {
  const auto found = seen.jobs.find(compile.job);
  return label_cells(kCompileColumns,
                     compile_labels(compile, found != seen.jobs.end() ? found->second : Job()));
}

}  // namespace

Table compare_sources(std::span<const Observation> observations) {
  const Reference reference(observations);
  std::vector<Row> rows;
  for (const Observation& seen : observations) rows.push_back(source_row(seen, reference));
  return table_in_order("compare", meta_of_sources(observations), kSourceColumns, std::move(rows));
}

// A source may have missed a wrapper, and know the invocation by a process under it. So any of an
// invocation's processes identifies it.
Table compare_compiles(std::span<const Observation> observations) {
  const Reference reference(observations);
  std::vector<ComparedCompile> invocations;
  std::map<Identity, size_t> of_process;
  std::vector<Context> contexts;
  for (const Observation& seen : observations) {
    contexts.push_back(context_of(totals_of(seen), {}));
    std::map<Id, size_t> of_compile;
    for (const auto& [id, image] : seen.images) {
      if (image.compile == 0) continue;
      const Identity process = reference.identity(image.pid, seen.origin + image.start);
      const auto known = of_process.find(process);
      const size_t place =
          of_compile
              .try_emplace(image.compile, known != of_process.end() ? known->second : invocations.size())
              .first->second;
      if (place == invocations.size())
        invocations.push_back({labels_of(seen, seen.compiles.at(image.compile)), {}});
      of_process.try_emplace(process, place);
      add_image(invocations[place].sightings[&seen], seen, image);
    }
  }
  std::vector<Row> rows;
  for (const ComparedCompile& invocation : invocations) {
    for (size_t index = 0; index < observations.size(); ++index) {
      Row& row = rows.emplace_back(invocation.labels);
      row.insert(row.begin() + 1, observations[index].name);
      const auto totals = invocation.sightings.find(&observations[index]);
      for (const Metric& metric : metrics())
        row.push_back(totals != invocation.sightings.end() ? metric.of(totals->second, contexts[index])
                                                           : Value());
    }
  }
  std::vector<Column> columns;
  std::ranges::transform(kCompileColumns, std::back_inserter(columns), &CostColumn::column);
  columns[1].brief = false;  // The source takes the place of the kind.
  columns.insert(columns.begin() + 1, {"source", Unit::text, true});
  for (const Metric& metric : metrics())
    columns.push_back(
        {metric.column.key, metric.column.unit, std::ranges::count(kBriefMetrics, metric.id) > 0});
  return table_in_order("compare", meta_of_sources(observations), columns, std::move(rows));
}

}  // namespace ktrace::analyze
