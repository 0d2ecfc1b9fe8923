#include "analyze/timeline/views.h"

#include <algorithm>

#include "analyze/meta.h"
#include "analyze/sorting.h"
#include "analyze/timeline/load.h"
#include "analyze/timeline/timeline.h"
#include "analyze/timeline/wall_time.h"
#include "analyze/views.h"

namespace ktrace::analyze {
namespace {

constexpr auto kSpanColumns = std::to_array<Column>({{.key = "name", .brief = true, .heading = "recipe"},
                                                     {.key = "dir", .brief = true, .usual = "."},
                                                     {.key = "package", .brief = true, .usual = kNoRow},
                                                     {"package_run"},
                                                     {"recorded"},
                                                     {"start_s", Unit::moment, true},
                                                     {"end_s", Unit::moment}});
constexpr auto kCriticalPathColumns = std::to_array<Column>({{"chain_s", Unit::seconds, true},
                                                             {"shared_s", Unit::seconds},
                                                             {"cpu_s", Unit::seconds, true},
                                                             {"kernel_s", Unit::seconds, true},
                                                             {"after", Unit::text, true},
                                                             {"inferred", Unit::id, true}});
constexpr auto kIdleColumns = std::to_array<Column>({{"wall_s", Unit::seconds, true},
                                                     {"busy_cores", Unit::number, true},
                                                     {"cores", Unit::id, true},
                                                     {"idle_s", Unit::seconds, true}});

Row labels_of(const Timeline& timeline, const Span* span, Nanos start, Nanos end) {
  Row row = {std::string(kNoRow), {}, std::string(kNoRow), {}};
  if (span != nullptr)
    row = {span->job->name, text_or_null(span->job->dir), span->package->name,
           text_or_null(timeline.package_run(*span->package))};
  row.insert(row.end(), {utc_text(timeline.run.start), to_seconds(start), to_seconds(end)});
  return row;
}

Table empty_table(std::string view, Meta meta, std::span<const Column> columns, size_t timelines) {
  Table table{std::move(view), std::move(meta), {kSpanColumns.begin(), kSpanColumns.end()}, 0, {}, {}};
  table.columns.insert(table.columns.end(), columns.begin(), columns.end());
  table.columns[table.column("recorded")].brief = timelines > 1;
  return table;
}

}  // namespace

Table critical_path_table(const std::vector<Timeline>& timelines, Meta meta, const Query& query) {
  const std::vector<PathStage> stages = path_stages_of(timelines);
  std::vector<Row> rows;
  for (const auto& [timeline, span, after, length, shared] : stages) {
    Row& row = rows.emplace_back(labels_of(*timeline, span, span->start, span->end));
    row.insert(row.end(), {to_seconds(length), to_seconds(shared),
                           metric_of(MetricId::cpu_s).of(span->totals, timeline->context),
                           metric_of(MetricId::kernel_s).of(span->totals, timeline->context),
                           std::string(name_of(after)), is_inferred(after)});
  }
  Table table = empty_table("chain", std::move(meta), kCriticalPathColumns, timelines.size());
  if (!stages.empty()) table.legend = summary_of(stages);
  return table_of(std::move(table), std::move(rows), query);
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
  const CoreUse use = core_use_of(timelines);
  const auto lacks_queue_time = [](const Timeline& each) { return each.load.queued_threads.empty(); };
  table.legend = IdleSummary{use, !rows.empty(), filtered, std::ranges::none_of(timelines, lacks_queue_time)};
  if (!use.busy_s) table.meta.warnings.push_back({Warning::Kind::cpu_unmeasured});
  if (use.denied_s) {
    Warning& warning = table.meta.warnings.emplace_back(Warning{Warning::Kind::cores_denied, {0, 0}});
    for (const Timeline& timeline : timelines) {
      warning.numbers[0] += time_denied(timeline).count();
      warning.numbers[1] += timeline.run.wall.count() * timeline.run.cores;
    }
  }
  return table_of(std::move(table), std::move(rows), query);
}

Table by_critical_path(const ViewInput& input) {
  return critical_path_table(timelines_of(input.recordings, input.query, input.graphs.get()),
                             meta_of(input.recordings), input.query);
}

Table by_idle(const ViewInput& input) {
  return idle_table(timelines_of(input.recordings, input.query, input.graphs.get()),
                    meta_of(input.recordings), input.query);
}

}  // namespace ktrace::analyze
