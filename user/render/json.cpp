#include <nlohmann/json.hpp>

#include "render/render.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

using Json = nlohmann::ordered_json;

constexpr int kSchemaVersion = 1;

Json json_of(const Value& value) {
  return std::visit(
      []<typename T>(const T& held) {
        if constexpr (std::is_same_v<T, std::monostate>) {
          return Json();
        } else {
          return Json(held);
        }
      },
      value);
}

// Pure ASCII, so that no control character reaches a terminal. A byte that is not UTF-8 becomes U+FFFD.
std::string dump(const Json& json) { return json.dump(-1, ' ', true, Json::error_handler_t::replace); }

// An object none of whose keys was measured is null.
Json json_of(const Table& table, size_t index) {
  const Row row = table.row(index);
  Json object = Json::object();
  for (size_t at = 0; at < row.size(); ++at) {
    const Column& column = table.columns[at];
    Json& parent = column.object.empty() ? object : object[std::string(column.object)];
    parent[std::string(column.key)] = json_of(row[at]);
  }
  for (Json& value : object) {
    if (value.is_object() && std::all_of(value.begin(), value.end(), std::mem_fn(&Json::is_null)))
      value = Json();
  }
  return object;
}

// What only some tables have.
Json extras_of(const Table& table) {
  Json extras = Json::object();
  for (const auto& [key, value] : table.meta.extras) extras[key] = json_of(value);
  for (const Table& annex : table.annexes) {
    extras[annex.view] = Json::array();
    for (size_t index = 0; index < annex.size; ++index) extras[annex.view].push_back(json_of(annex, index));
  }
  for (const auto& [key, value] : table.meta.conditions) extras["conditions"][key] = json_of(value);
  for (const auto& [key, value] : table.meta.against_conditions)
    extras["against_conditions"][key] = json_of(value);
  for (const Section& section : table.sections) {
    if (!section.answer.empty()) extras["answers"][section.name] = section.answer;
  }
  return extras;
}

Json json_of(const std::optional<Failure>& failure) {
  if (!failure) return {};
  return {{"recipe", json_of(text_or_null(failure->recipe))},
          {"dir", json_of(text_or_null(failure->dir))},
          {"cwd", json_of(text_or_null(failure->cwd))},
          {"argv", failure->argv.empty() ? Json() : Json(failure->argv)},
          {"exit_code", json_of(exit_code_of(failure->wait_status))},
          {"signal", json_of(signal_of(failure->wait_status))},
          {"oom", json_of(to_value(failure->oom))}};
}

Json json_of(const Meta& meta) {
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
                          {"segment", run.is_live() ? Json(run.segment) : Json()}});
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
          {"failure", json_of(meta.failure)}};
}

}  // namespace

std::string json_text(const Value& value) { return dump(json_of(value)); }

void write_json(std::ostream& out, const Table& table, const Style& style) {
  Json meta = json_of(table.meta);
  meta.update(extras_of(table));
  out << R"({"schema_version":)" << kSchemaVersion << R"(,"view":)" << dump(table.view) << ",\n"
      << R"("meta":)" << dump(meta) << ",\n"
      << R"("rows":[)";
  for (size_t index = 0; index < std::min(table.size, style.top.value_or(SIZE_MAX)); ++index)
    out << (index == 0 ? "\n" : ",\n") << dump(json_of(table, index));
  out << "]}\n";
}

void write_json_lines(std::ostream& out, const Table& table) {
  for (size_t index = 0; index < table.size; ++index) out << dump(json_of(table, index)) << '\n';
}

}  // namespace ktrace::render
