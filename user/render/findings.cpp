#include "render/findings.h"

#include <algorithm>
#include <array>

#include "base/text.h"
#include "base/units.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

constexpr double kLeastShareShown = 0.01;

Table largest_costs_table(const std::vector<LargeCost>& costs) {
  static constexpr auto kCostColumns =
      std::to_array<Column>({{.key = "clock", .brief = true, .heading = "of"},
                             {.key = "name", .brief = true, .heading = "largest costs"},
                             {"cost_s", Unit::seconds, true},
                             {"share", Unit::share, true},
                             {.key = "explanation", .brief = true, .paragraph = true}});
  std::vector<Row> rows;
  rows.reserve(costs.size());
  for (const LargeCost& cost : costs)
    rows.push_back({std::string(name_of(cost.clock)), cost.name, cost.seconds, cost.share, cost.explanation});
  return table_in_order("largest_costs", {}, kCostColumns, std::move(rows));
}

}  // namespace

Table findings_table(const Findings& findings, bool sudo) {
  static constexpr auto kFindingColumns =
      std::to_array<Column>({{.key = "name", .brief = true, .heading = "finding"},
                             {"cost_s", Unit::seconds, true},
                             {"saving_max_s", Unit::seconds, true},
                             {"worth_fixing", Unit::id, true},
                             {.key = "evidence", .brief = true, .paragraph = true},
                             {.key = "fix", .brief = true, .paragraph = true, .label = "Fix: "},
                             {"summary"},
                             {.key = "trial", .brief = true, .paragraph = true, .label = "Trial: "},
                             {"share", Unit::share, true},
                             {.key = "clock", .brief = true, .heading = "of"}});
  std::vector<Row> rows;
  rows.reserve(findings.list.size());
  for (const Finding& finding : findings.list) {
    rows.push_back({std::string(finding.name), to_value(finding.cost_s), to_value(finding.saving_max_s),
                    finding.worth_fixing, finding.evidence, text_or_null(finding.fix),
                    text_or_null(finding.summary), finding.trial ? Value(text_of(*finding.trial)) : Value(),
                    to_value(finding.share), std::string(name_of(finding.clock))});
  }
  Meta meta = findings.meta;
  std::vector<std::string> unchecked;
  for (const auto* rules : {&findings.unmeasured, &findings.need_one_build}) {
    if (!rules->empty())
      meta.warnings.push_back({Warning::Kind::rules_unchecked, {rules == &findings.need_one_build}, *rules});
    unchecked.insert(unchecked.end(), rules->begin(), rules->end());
  }
  meta.extras = {{"checked", findings.checked}, {"unchecked", unchecked}};
  Table table = table_in_order("findings", std::move(meta), kFindingColumns, std::move(rows));
  for (size_t index = 0; index < findings.list.size(); ++index) {
    const Finding& finding = findings.list[index];
    if (finding.share >= kLeastShareShown || finding.fix.empty() || finding.clock == Clock::wall)
      table.notable = index + 1;
  }
  table.annexes = {largest_costs_table(findings.largest_costs)};
  if (std::ranges::none_of(findings.list, &Finding::worth_fixing) && !findings.checked.empty())
    table.legend = "These rules found nothing worth fixing: " + join(findings.checked, ", ") + ".";
  if (const std::string command = try_command(findings, sudo); !command.empty())
    table.suggestions = {
        {"To see what the trials really save, and whether they build the same files:", command}};
  return table;
}

std::string unchecked_text(const Findings& findings) {
  const int64_t rules = std::ssize(findings.unmeasured) + std::ssize(findings.need_one_build);
  if (rules == 0) return "";
  return counted(rules, "rule") + " not checked; " +
         std::string(findings.unmeasured.empty() ? kNeedOneBuild : kHowToCheck);
}

std::string try_command(const Findings& findings, bool sudo) {
  const std::vector<Run>& runs = findings.meta.recordings;
  const auto has_trial = [](const Finding& each) { return each.worth_fixing && each.trial; };
  if (runs.size() != 1 || runs[0].wait_status != 0 || std::ranges::none_of(findings.list, has_trial))
    return "";
  const auto is_masked = [](const std::string& word) { return word.find("***") != word.npos; };
  std::string line = sudo ? "ktrace try --sudo" : "ktrace try";
  if (!findings.prepare.empty() && std::ranges::none_of(findings.prepare, is_masked))
    line += " --prepare " + shell_word(shell_line(findings.prepare));
  return line + " -- " +
         (std::ranges::any_of(runs[0].command, is_masked) ? "CMD" : shell_line(runs[0].command));
}

}  // namespace ktrace::render
