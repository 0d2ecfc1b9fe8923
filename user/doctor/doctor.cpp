#include "doctor/doctor.h"

#include "doctor/checks.h"

namespace ktrace::doctor {
namespace {

constexpr auto kCheckColumns = std::to_array<Column>({{.key = "name", .brief = true, .heading = "check"},
                                                      {"ok", Unit::id, true},
                                                      {"detail", Unit::text, true},
                                                      {.key = "fix", .brief = true, .paragraph = true}});

Row row_of(const Check& check) {
  try {
    return {check.name, true, check.attempt(), {}};
  } catch (const CannotTell& error) {
    return {check.name, {}, std::string(error.what()), text_or_null(error.fix())};
  } catch (const Error& error) {
    return {check.name, false, std::string(error.what()), text_or_null(error.fix())};
  }
}

}  // namespace

Table diagnose() {
  const Nanos start = monotonic_now();
  std::vector<Row> rows;
  for (const auto& checks : {source_checks(), host_checks()})
    std::ranges::transform(checks, std::back_inserter(rows), row_of);
  Meta meta;
  meta.wall_s = to_seconds(monotonic_now() - start);
  return table_in_order("doctor", meta, kCheckColumns, std::move(rows));
}

}  // namespace ktrace::doctor
