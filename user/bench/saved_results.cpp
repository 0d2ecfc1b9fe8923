#include "bench/saved_results.h"

#include <fcntl.h>

#include <nlohmann/json.hpp>

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::bench {
namespace {

using Json = nlohmann::ordered_json;

constexpr size_t kMaxBytes = kMiB;
constexpr int kMaxDepth = 16;
constexpr const char* kFix = "give --against a file from: ktrace bench --format json -o FILE";

Value value_of(const Json& json) {
  if (json.is_boolean()) return json.get<bool>();
  if (json.is_number_integer()) return json.get<int64_t>();
  if (json.is_number()) return json.get<double>();
  return json.is_string() ? Value(json.get<std::string>()) : Value();
}

std::optional<double> figure_of(const Json& json) {
  return json.is_null() ? std::nullopt : std::optional(json.get<double>());
}

}  // namespace

SavedResults parse_saved(std::string bytes, const std::string& name) {
  const auto shallow = [&](int depth, Json::parse_event_t /*event*/, Json& /*parsed*/) {
    return depth <= kMaxDepth
               ? true
               : throw Error(name + " is nested too deeply to be a result of ktrace bench", kFix);
  };
  const Json json = Json::parse(as_utf8(std::move(bytes), name), shallow, false);
  if (json.is_discarded()) throw Error(name + " is not JSON, or was cut short", kFix);
  try {
    if (json.at("view") != "bench") throw Error(name + " is another table than that of ktrace bench", kFix);
    if (json.at("schema_version").get<double>() > 1)
      throw Error(name + " is from a newer ktrace", "upgrade this one");
    SavedResults saved;
    const Json conditions = json.value("meta", Json::object()).value("conditions", Json::object());
    for (const auto& item : conditions.items())
      saved.conditions.emplace_back(item.key(), value_of(item.value()));
    for (const Json& row : json.at("rows").get_ref<const Json::array_t&>())
      saved.results.push_back({row.at("name"), row.at("experiment"), row.at("unit"), figure_of(row.at("min")),
                               figure_of(row.at("median"))});
    return saved;
  } catch (const Json::exception& error) {
    const std::string_view reason = error.what();
    throw Error(
        fmt::format("{} is not a result of ktrace bench: {}", name, reason.substr(reason.find(' ') + 1)),
        kFix);
  }
}

SavedResults read_saved(const std::string& path) {
  const Fd file(open(path.c_str(), O_RDONLY | O_CLOEXEC | O_NOCTTY));
  if (!file) throw system_error("cannot read " + path, errno, kFix);
  errno = 0;
  auto bytes = read_all(file, kMaxBytes);
  if (!bytes && errno != 0) throw system_error("cannot read " + path, errno, kFix);
  if (!bytes)
    throw Error(fmt::format("{} is over {}, which no result is", path, human_bytes(kMaxBytes)), kFix);
  return parse_saved(std::move(*bytes), path);
}

bool attach_saved_figures(const SavedResults& saved, std::span<Result> results) {
  bool any = false;
  for (Result& result : results) {
    for (const Result& other : saved.results) {
      if (other.name != result.name || other.experiment != result.experiment || other.unit != result.unit)
        continue;
      result.against_min = other.min;
      result.against_median = other.median;
      any |= other.median.has_value();
    }
  }
  return any;
}

}  // namespace ktrace::bench
