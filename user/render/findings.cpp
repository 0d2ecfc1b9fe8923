#include "render/findings.h"

#include <array>

#include "base/units.h"
#include "render/warnings.h"

namespace ktrace::render {

Table findings_table(const Findings& findings) {
  static constexpr auto kFindingColumns =
      std::to_array<Column>({{.key = "name", .brief = true, .heading = "finding"},
                             {"cost_s", Unit::seconds, true},
                             {"saving_max_s", Unit::seconds, true},
                             {"worth_fixing", Unit::id, true},
                             {.key = "evidence", .brief = true, .paragraph = true},
                             {.key = "fix", .brief = true, .paragraph = true},
                             {"summary"}});
  std::vector<Row> rows;
  rows.reserve(findings.list.size());
  for (const Finding& finding : findings.list) {
    rows.push_back({std::string(finding.name), to_value(finding.cost_s), to_value(finding.saving_max_s),
                    finding.worth_fixing, finding.evidence, text_or_null(finding.fix),
                    text_or_null(finding.summary)});
  }
  Meta meta = findings.meta;
  if (!findings.unchecked.empty())
    meta.warnings.push_back({Warning::Kind::rules_unchecked, {}, findings.unchecked});
  meta.extras.emplace_back("unchecked", findings.unchecked);
  return table_in_order("findings", std::move(meta), kFindingColumns, std::move(rows));
}

std::string unchecked_text(const Findings& findings) {
  if (findings.unchecked.empty()) return "";
  return counted(std::ssize(findings.unchecked), "rule") + " not checked; " + std::string(kHowToCheck);
}

}  // namespace ktrace::render
