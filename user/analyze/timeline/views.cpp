// The views of wall time: the chain, and the idle stretches.
#include "analyze/views.h"

#include <fmt/format.h>

#include <map>

#include "analyze/meta.h"
#include "analyze/sorting.h"
#include "analyze/timeline/timeline.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

constexpr auto kLabels = std::to_array<Column>({{.key = "name", .brief = true, .heading = "recipe"},
                                                {.key = "dir", .brief = true, .usual = "."},
                                                {.key = "package", .brief = true, .usual = kNoRow},
                                                {"package_run"},
                                                {"recorded"},
                                                {"start_s", Unit::moment, true},
                                                {"end_s", Unit::moment}});
constexpr auto kChainColumns = std::to_array<Column>({{"chain_s", Unit::seconds, true},
                                                      {"shared_s", Unit::seconds},
                                                      {"cpu_s", Unit::seconds, true},
                                                      {"kernel_s", Unit::seconds, true},
                                                      {"after", Unit::text, true},
                                                      {"inferred", Unit::id, true}});
constexpr auto kIdleColumns = std::to_array<Column>({{"wall_s", Unit::seconds, true},
                                                     {"busy_cores", Unit::number, true},
                                                     {"cores", Unit::id, true},
                                                     {"idle_s", Unit::seconds, true}});
constexpr size_t kNameWidth = 24;

// All of one span's links.
struct Stage {
  const Timeline* timeline;
  const Span* span;
  After after;
  Nanos length{};
  Nanos shared{};  // The part of that in which it vied with others, for a job slot or for a core.
};

std::vector<Stage> stages_of(const std::vector<Timeline>& timelines) {
  std::vector<Stage> stages;
  for (const Timeline& timeline : timelines) {
    std::unordered_map<size_t, size_t> places;
    for (const Link& link : timeline.chain) {
      if (!timeline.spans[link.span].wanted) continue;
      const auto [place, added] = places.try_emplace(link.span, stages.size());
      if (added) stages.push_back({&timeline, &timeline.spans[link.span], link.after});
      Stage& stage = stages[place->second];
      stage.length += link.end - link.start;
      stage.shared += link.after == After::slot ? link.end - link.start
                                                : time_at_full_load(timeline, link.start, link.end);
    }
  }
  return stages;
}

// Adds up all the runs of each row of the recipe view. Empty if no stage has a name.
std::string longest_of(const std::vector<Stage>& stages, size_t most) {
  using Recipe = std::tuple<std::string_view, std::string_view, std::string_view>;
  std::map<Recipe, Nanos> sums;
  for (const Stage& stage : stages) {
    const Job& job = *stage.span->job;
    if (job.is_named()) sums[{job.name, job.dir, stage.span->package->name}] += stage.length;
  }
  std::vector<std::pair<Recipe, Nanos>> waits(sums.begin(), sums.end());
  std::ranges::stable_sort(waits, std::greater(), &std::pair<Recipe, Nanos>::second);
  std::vector<std::string> names;
  for (const auto& [recipe, length] : std::span(waits).first(std::min(waits.size(), most))) {
    names.push_back(fmt::format("{} ({})", elide(printable(std::get<0>(recipe)), kNameWidth),
                                human_seconds(to_seconds(length))));
  }
  return join(names, ", ");
}

std::string chain_legend(const std::vector<Stage>& stages) {
  if (stages.empty()) return "";
  double length = 0, inferred = 0, shared = 0, kernel = 0;
  for (const Stage& stage : stages) {
    const double seconds = to_seconds(stage.length);
    length += seconds;
    inferred += is_inferred(stage.after) ? seconds : 0;
    shared += to_seconds(stage.shared);
    kernel += std::min(to_seconds(kernel_time(stage.span->totals).value_or(Nanos())), seconds);
  }
  const std::string longest = longest_of(stages, 3);
  std::string text =
      "The build waited for these in turn" + (longest.empty() ? "" : ", and longest for " + longest) + ".";
  if (inferred > 0)
    text += " " + human_share(inferred, length) + " of the chain is inferred from timing alone.";
  if (kernel > 0) text += " It holds at most " + human_seconds(kernel) + " of kernel time.";
  if (shared < length / 100) return text + " CPU time that is saved off the chain saves no wall time.";
  return text +
         fmt::format(
             " For {} of it the cores or the job slots seem to have been full: there, CPU time that is "
             "saved anywhere is shared among them. Elsewhere, only a saving on the chain saves wall time.",
             human_share(shared, length));
}

// In seconds, summed over the cores.
double capacity_of(const std::vector<Timeline>& timelines) {
  double capacity = 0;
  for (const Timeline& timeline : timelines) capacity += to_seconds(timeline.run.wall) * timeline.run.cores;
  return capacity;
}

// Of all the time that the cores had. Empty if CPU time was not measured.
std::string busy_share(const std::vector<Timeline>& timelines) {
  const double capacity = capacity_of(timelines);
  Totals used;
  for (const Timeline& timeline : timelines) {
    for (const Span& span : timeline.spans) used += span.totals;
  }
  if (!used.counters[Counter::run_ns] || capacity <= 0) return "";
  return human_share(std::min(to_seconds(used.time(Counter::run_ns)), capacity), capacity);
}

// The share of the cores' time that the build queued for, and did not get. Empty if that is too little to
// matter.
std::string denied_share(const std::vector<Timeline>& timelines) {
  constexpr double kLeastShare = 0.05, kLeastSeconds = 0.05;
  const double capacity = capacity_of(timelines);
  double denied = 0;
  for (const Timeline& timeline : timelines) denied += to_seconds(time_denied(timeline));
  return denied < std::max(kLeastShare * capacity, kLeastSeconds) ? "" : human_share(denied, capacity);
}

Row labels_of(const Timeline& timeline, const Span* span, Nanos start, Nanos end) {
  Row row = {std::string(kNoRow), {}, std::string(kNoRow), {}};
  if (span != nullptr)
    row = {span->job->name, text_or_null(span->job->dir), span->package->name,
           text_or_null(timeline.package_run(*span->package))};
  row.insert(row.end(), {utc_text(timeline.run.start), to_seconds(start), to_seconds(end)});
  return row;
}

Table empty_table(std::string view, Meta meta, std::span<const Column> columns, size_t timelines) {
  Table table{std::move(view), std::move(meta), {kLabels.begin(), kLabels.end()}, 0, {}, {}};
  table.columns.insert(table.columns.end(), columns.begin(), columns.end());
  table.columns[table.column("recorded")].brief = timelines > 1;
  return table;
}

}  // namespace

Table chain_table(const std::vector<Timeline>& timelines, Meta meta, const Query& query) {
  const std::vector<Stage> stages = stages_of(timelines);
  std::vector<Row> rows;
  for (const auto& [timeline, span, after, length, shared] : stages) {
    Row& row = rows.emplace_back(labels_of(*timeline, span, span->start, span->end));
    row.insert(row.end(), {to_seconds(length), to_seconds(shared),
                           metric_named("cpu_s").of(span->totals, timeline->context),
                           metric_named("kernel_s").of(span->totals, timeline->context),
                           std::string(name_of(after)), is_inferred(after)});
  }
  Table table = empty_table("chain", std::move(meta), kChainColumns, timelines.size());
  table.legend = chain_legend(stages);
  return table_of(std::move(table), std::move(rows), query, {});
}

Table idle_table(const std::vector<Timeline>& timelines, Meta meta, const Query& query) {
  const bool filtered = query.is_filtered();
  std::vector<Row> rows;
  for (const Timeline& timeline : timelines) {
    for (const IdleStretch& stretch : timeline.idle) {
      const Span* span = stretch.span != kNoSpan ? &timeline.spans[stretch.span] : nullptr;
      if (span != nullptr ? !span->wanted : filtered) continue;
      const double wall = to_seconds(stretch.end - stretch.start);
      Row& row = rows.emplace_back(labels_of(timeline, span, stretch.start, stretch.end));
      row.insert(row.end(), {wall, stretch.busy_cores, int64_t{timeline.run.cores},
                             (timeline.run.cores - stretch.busy_cores) * wall});
    }
  }
  Table table = empty_table("idle", std::move(meta), kIdleColumns, timelines.size());
  if (const std::string share = busy_share(timelines); share.empty()) {
    table.meta.warnings.push_back({Warning::Kind::cpu_unmeasured});
  } else {
    table.legend =
        "The recorded processes kept the cores " + share + " busy. " +
        (rows.empty() ? std::string("No stretch was idle for long") +
                            (filtered ? " while the build waited for what the filter chose." : ".")
                      : "Each row is a stretch that left some idle, and the recipe that the build was "
                        "waiting for.") +
        " This is an estimate: each process's CPU time is spread evenly over its life.";
    if (std::ranges::any_of(timelines, [](const Timeline& each) { return each.load.queued_threads.empty(); }))
      table.legend += " Waiting for a CPU was not measured, so a busy host or a CPU limit looks idle too.";
  }
  if (!denied_share(timelines).empty()) {
    Warning& warning = table.meta.warnings.emplace_back(Warning{Warning::Kind::cores_denied, {0, 0}});
    for (const Timeline& timeline : timelines) {
      warning.numbers[0] += time_denied(timeline).count();
      warning.numbers[1] += timeline.run.wall.count() * timeline.run.cores;
    }
  }
  return table_of(std::move(table), std::move(rows), query, {});
}

std::string wall_in_brief(const std::vector<Timeline>& timelines) {
  const std::string share = busy_share(timelines);
  if (share.empty()) return "";
  const int cores = timelines[0].run.cores;
  const bool alike =
      std::ranges::all_of(timelines, [&](const Timeline& each) { return each.run.cores == cores; });
  std::string text = (alike ? counted(cores, "core") : "cores") + " " + share + " busy";
  if (const std::string denied = denied_share(timelines); !denied.empty())
    text += ", and the build queued for " + denied + " more (a busy host, or a CPU limit)";
  const std::string longest = longest_of(stages_of(timelines), 1);
  return longest.empty() ? text : text + "; by timing, it waited longest for " + longest;
}

Table by_chain(const store::Recordings& recordings, const Query& query) {
  return chain_table(timelines_of(recordings, query), meta_of(recordings), query);
}

Table by_idle(const store::Recordings& recordings, const Query& query) {
  return idle_table(timelines_of(recordings, query), meta_of(recordings), query);
}

}  // namespace ktrace::analyze
