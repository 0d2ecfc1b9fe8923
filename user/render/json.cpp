// The JSON format, and JSON lines.
#include <algorithm>
#include <utility>

#include "render/json_values.h"
#include "render/render.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

constexpr int kSchemaVersion = 1;

// Makes the object of each row in turn. The keys are set up once, since that is most of the cost.
class RowObject {
 public:
  explicit RowObject(const Table& table) : table_(table) {
    for (const Column& column : table.columns) slot_of(column);
    // No key is added from here on, so pointers stay valid.
    for (const Column& column : table.columns) slots_.push_back(&slot_of(column));
    for (Json& member : object_) {
      if (member.is_object()) inner_objects_.emplace_back(&member, Json());
    }
  }

  // An inner object none of whose keys was measured is null. The result lasts until the next call.
  const Json& of(size_t index) {
    const Row row = table_.row(index);
    for (size_t at = 0; at < row.size(); ++at) *slots_[at] = json_of(row[at]);
    for (auto& [member, set_aside] : inner_objects_) {
      if (member->is_null()) member->swap(set_aside);
      if (std::all_of(member->begin(), member->end(), std::mem_fn(&Json::is_null))) member->swap(set_aside);
    }
    return object_;
  }

 private:
  Json& slot_of(const Column& column) {
    return (column.object.empty() ? object_ : object_[std::string(column.object)])[std::string(column.key)];
  }

  const Table& table_;
  Json object_ = Json::object();
  std::vector<Json*> slots_;  // For each column.
  std::vector<std::pair<Json*, Json>> inner_objects_;
};

// What only some tables have.
Json extras_of(const Table& table) {
  Json extras = Json::object();
  for (const auto& [key, value] : table.meta.extras) extras[key] = json_of(value);
  for (const Table& annex : table.annexes) {
    extras[annex.view] = Json::array();
    RowObject row(annex);
    for (size_t index = 0; index < annex.size; ++index) extras[annex.view].push_back(row.of(index));
  }
  for (const auto& [key, value] : table.meta.conditions) extras["conditions"][key] = json_of(value);
  for (const auto& [key, value] : table.meta.against_conditions)
    extras["against_conditions"][key] = json_of(value);
  for (const Section& section : table.sections) {
    if (!section.answer.empty()) extras["answers"][section.name] = section.answer;
  }
  return extras;
}

Json failure_json(const std::optional<Failure>& failure) {
  if (!failure) return {};
  return {{"recipe", json_of(text_or_null(failure->recipe))},
          {"dir", json_of(text_or_null(failure->dir))},
          {"cwd", json_of(text_or_null(failure->cwd))},
          {"argv", failure->argv.empty() ? Json() : Json(failure->argv)},
          {"exit_code", json_of(exit_code_of(failure->wait_status))},
          {"signal", json_of(signal_of(failure->wait_status))},
          {"oom", json_of(to_value(failure->oom))}};
}

// Why some recording has no figure for a key of `meta`.
Json unmeasured_json(const Meta& meta) {
  Json reasons = Json::object();
  for (const auto& [key, measure] : {std::pair{"peak_memory_bytes", Measure::memory},
                                     {"oom_kills", Measure::oom_kills},
                                     {"critical_path_s", Measure::job_tree}}) {
    const auto lacks = [wanted = measure](const Run& run) { return !run.measured.has(wanted); };
    if (const auto run = std::ranges::find_if(meta.recordings, lacks); run != meta.recordings.end())
      reasons[key] = warning_text(lack_of(measure, *run));
  }
  return reasons;
}

Json kept_json(const std::optional<Retention>& retention) {
  if (!retention) return {};
  Json kept = Json::object();
  for (const Tier tier : kTiers) {
    const auto since = retention->since[tier];
    kept[std::string(name_of(tier))] = since ? Json(utc_text(*since)) : Json();
  }
  return kept;
}

Json meta_json(const Meta& meta) {
  Json recordings = Json::array();
  for (const Run& run : meta.recordings) {
    Json costs = Json::object();
    for (const auto& [name, field] : kCostFields)
      costs[std::string(name) + "_s"] = run.costs.*field != 0 ? Json(run.costs.*field / 1e9) : Json();
    recordings.push_back({{"host", run.host},
                          {"start", utc_text(run.start)},
                          {"kernel", run.kernel},
                          {"source", name_of(run.source)},
                          {"detail", name_of(run.detail)},
                          {"command", run.command},
                          {"exit_code", json_of(exit_code_of(run.wait_status))},
                          {"signal", json_of(signal_of(run.wait_status))},
                          {"cores", run.cores},
                          {"paths", run.measured.has(Measure::all_paths)},
                          {"costs", costs},
                          {"id", run.id},
                          {"segment", run.is_live() ? Json(run.segment) : Json()},
                          {"tier", name_of(run.tier)}});
  }
  Json warnings = Json::array();
  for (const Warning& warning : meta.warnings) warnings.push_back(warning_text(warning));
  Json losses = Json::object();
  for (const auto& [loss, events] : meta.losses) losses[std::string(reason_of(loss))] = events;
  return {{"wall_s", meta.wall_s},
          {"overhead_s", json_of(to_value(meta.overhead_s))},
          {"lost", meta.lost},
          {"complete", meta.complete},
          {"losses", losses},
          {"named_share", json_of(to_value(meta.named_share))},
          {"warnings", warnings},
          {"recordings", recordings},
          {"kept_since", kept_json(meta.retention)},
          {"thinned_unshipped", meta.retention ? Json(meta.retention->thinned_unshipped) : Json()},
          {"failure", failure_json(meta.failure)},
          {"peak_memory_bytes", json_of(to_value(meta.peak_memory_bytes))},
          {"oom_kills", json_of(to_value(meta.oom_kills))},
          {"critical_path_s", json_of(to_value(meta.critical_path_s))},
          {"unmeasured", unmeasured_json(meta)}};
}

}  // namespace

// The outer braces are written here, so that each row has a line of its own and is written as it is made.
void write_json(std::ostream& out, const Table& table, const Style& style) {
  Json meta = meta_json(table.meta);
  meta.update(extras_of(table));
  out << R"({"schema_version":)" << kSchemaVersion << R"(,"view":)" << json_line(table.view) << ",\n"
      << R"("meta":)" << json_line(meta) << ",\n"
      << R"("rows":[)";
  RowObject row(table);
  for (size_t index = 0; index < std::min(table.size, style.top.value_or(SIZE_MAX)); ++index)
    out << (index == 0 ? "\n" : ",\n") << json_line(row.of(index));
  out << "]}\n";
}

void write_json_lines(std::ostream& out, const Table& table) {
  RowObject row(table);
  for (size_t index = 0; index < table.size; ++index) out << json_line(row.of(index)) << '\n';
}

}  // namespace ktrace::render
