// The part of the page that says what to change, and what that would save.
#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"
#include "render/findings.h"
#include "render/html/markup.h"
#include "render/warnings.h"

namespace ktrace::render {
namespace {

std::string time_on(Clock clock, double seconds) {
  return human_seconds(seconds) + (clock == Clock::cpu ? " of CPU time" : " of wall time");
}

std::string labelled(std::string_view label, const std::string& text) {
  return text.empty() ? "" : fmt::format("<p><b>{}:</b> {}</p>", label, escaped(text));
}

std::string advice_markup(const Finding& finding) {
  return fmt::format(
      "<article data-rule=\"{0}\"><h3>Costs {2} <span class=\"note\">(a fix saves at most "
      "{1})</span></h3><p>{3}</p>{4}"
      "<details><summary>Evidence for {0}</summary><p>{5}</p>{6}</details></article>\n",
      finding.name, human_seconds(finding.saving_max_s.value_or(0)),
      time_on(finding.clock, finding.cost_s.value_or(0)), escaped(finding.summary),
      labelled("Fix", finding.fix), escaped(finding.evidence),
      labelled("Trial", finding.trial ? text_of(*finding.trial) : ""));
}

std::string smaller_cost_markup(const Finding& finding) {
  return fmt::format("<p data-rule=\"{0}\"><b>{0}{1}.</b> {2} {3}</p>\n", finding.name,
                     finding.cost_s ? ", " + time_on(finding.clock, *finding.cost_s) : "",
                     escaped(finding.evidence), escaped(finding.fix));
}

std::string unchecked_markup(const std::vector<std::string>& rules, std::string_view remedy) {
  if (rules.empty()) return "";
  return fmt::format(
      "<details class=\"unchecked\"><summary><b>Not checked:</b> {}; {}</summary><p>{}</p></details>\n",
      counted(std::ssize(rules), "rule"), escaped(remedy), escaped(join(rules, ", ")));
}

}  // namespace

std::string findings_markup(const Findings& findings) {
  constexpr int64_t kMostUnfolded = 3;
  std::string advice, more_advice, smaller;
  int64_t worth_fixing = 0;
  for (const Finding& finding : findings.list) {
    if (finding.worth_fixing) {
      (++worth_fixing <= kMostUnfolded ? advice : more_advice) += advice_markup(finding);
    } else {
      smaller += smaller_cost_markup(finding);
    }
  }
  const std::string unchecked = unchecked_markup(findings.unmeasured, kHowToCheck) +
                                unchecked_markup(findings.need_one_build, kNeedOneBuild);
  if (worth_fixing == 0 && unchecked.empty()) {
    advice = failure_text(findings.meta)
                 ? "<p>Fix the failure. Nothing else that ran is worth changing.</p>\n"
                 : "<p>Nothing is worth fixing.</p>\n";
  }
  if (worth_fixing == 0 && !unchecked.empty() && !findings.checked.empty()) {
    advice = fmt::format("<p>The {} that could be checked found nothing to change.</p>\n",
                         counted(std::ssize(findings.checked), "rule"));
  }
  if (!more_advice.empty()) {
    advice += fmt::format("<details><summary>{} more</summary>\n{}</details>\n", worth_fixing - kMostUnfolded,
                          more_advice);
  }
  if (const std::string command = try_command(findings, false); !command.empty())
    advice += "<p>Those savings are upper bounds. This measures what each fix really saves:</p>" +
              command_markup(command);
  if (!smaller.empty()) {
    smaller = fmt::format("<details><summary>{}</summary>\n{}</details>\n",
                          counted(std::ssize(findings.list) - worth_fixing, "smaller cost"), smaller);
  }
  return "<h2>What to do</h2>\n" + unchecked + advice + smaller;
}

}  // namespace ktrace::render
