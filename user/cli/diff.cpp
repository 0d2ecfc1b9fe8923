#include "analyze/diff/diff.h"

#include "analyze/diff/both_sides.h"
#include "analyze/diff/gates.h"
#include "cli/commands.h"
#include "render/diff.h"
#include "store/recording_file.h"

namespace ktrace::cli {
namespace {

// Returns the old recording's path, then the new one's.
std::array<std::string, 2> files_to_compare(const DiffArguments& arguments) {
  if (!arguments.new_file.empty()) return {arguments.old_file, arguments.new_file};
  if (!arguments.old_file.empty())
    throw Error("there is nothing to compare " + arguments.old_file + " with",
                "give OLD and NEW, or neither for the last two runs here; ktrace runs lists them");
  std::vector<std::string> runs = store::runs_here();
  std::erase_if(runs, store::is_being_written);
  if (runs.size() < 2) {
    throw Error(std::string(runs.empty() ? "no build has" : "only one build has") +
                    " been recorded in this directory, and diff needs two",
                "run ktrace -- CMD before and after the change, or give OLD and NEW");
  }
  return {runs[1], runs[0]};
}

}  // namespace

int run_diff(const DiffArguments& arguments) {
  std::vector<Gate> gates;
  std::ranges::transform(arguments.gates, std::back_inserter(gates), analyze::parse_gate);
  const auto files = files_to_compare(arguments);
  const auto [before, after] =
      analyze::on_both_sides([&](size_t side) { return store::open_recordings({files.at(side)}); });
  const Diff result = analyze::diff(before, after, arguments.query, gates);
  print_table(render::diff_table(result), arguments.table);
  int status = 0;
  for (const GateResult& gate : result.gates) {
    if (gate.verdict != Verdict::failed) continue;
    say(render::gate_failure_text(result, gate));
    status = kExitGateFailed;
  }
  for (const GateResult& gate : result.gates) {
    if (gate.verdict != Verdict::not_judged) continue;
    say(render::unjudged_gate_error(gate));
    status = kExitBadInput;
  }
  return status;
}

}  // namespace ktrace::cli
