#include "analyze/diff/diff.h"

#include <utility>

#include "analyze/diff/both_sides.h"
#include "analyze/diff/gates.h"
#include "analyze/views.h"
#include "cli/commands.h"
#include "cli/pages.h"
#include "render/diff.h"
#include "render/diff_words.h"
#include "store/recording_file.h"

namespace ktrace::cli {
namespace {

// Returns the old recording's path, then the new one's.
std::array<std::string, 2> files_to_compare(const DiffArguments& arguments) {
  if (!arguments.new_file.empty()) return {arguments.old_file, arguments.new_file};
  if (!arguments.old_file.empty())
    throw Error(
        "there is nothing to compare " + arguments.old_file + " with",
        "give OLD and NEW, or neither for the last two runs here; of one folder, give --package or --split");
  std::vector<std::string> runs = store::runs_here();
  std::erase_if(runs, store::is_being_written);
  if (runs.size() < 2) {
    throw Error(std::string(runs.empty() ? "no build has" : "only one build has") +
                    " been recorded in this directory, and diff needs two",
                "run ktrace -- CMD before and after the change, or give OLD and NEW");
  }
  return {runs[1], runs[0]};
}

Diff diff_split(const DiffArguments& arguments, Nanos time, std::span<const Gate> gates) {
  if (arguments.old_file.empty() || !arguments.new_file.empty())
    throw Error("--split is for one folder", "write it as in: ktrace diff /var/lib/ktrace --split yesterday");
  analyze::Query query = arguments.query;
  if (std::exchange(query.view, "package") != "package" && arguments.query.view != analyze::Query().view)
    throw Error("the rows of --split are packages", "leave out --by, or use --package without --split");
  return Input{{arguments.old_file}, arguments.period}.read(
      analyze::selection_for(query, arguments.period), [&](const store::Recordings& recordings) {
        return analyze::diff_split(recordings, time, query, gates);
      });
}

Diff find_diff(const DiffArguments& arguments, std::span<const Gate> gates) {
  if (arguments.split) return diff_split(arguments, *arguments.split, gates);
  const analyze::Query& query = arguments.query;
  if (!arguments.old_file.empty() && arguments.new_file.empty() && !query.package.empty()) {
    return store::skipping_damage([&](const store::DamagedFiles& damaged) {
      const auto open = [&](const store::Selection& selection) {
        return store::open_recordings({arguments.old_file}, selection, damaged);
      };
      return analyze::diff_last_runs(open, arguments.period, query, gates);
    });
  }
  const auto files = files_to_compare(arguments);
  return store::skipping_damage([&](const store::DamagedFiles& damaged) {
    const auto [before, after] = analyze::on_both_sides([&](size_t side) {
      return store::open_recordings({files.at(side)}, analyze::selection_for(query, arguments.period),
                                    damaged);
    });
    return analyze::diff(before, after, query, gates);
  });
}

}  // namespace

int run_diff(const DiffArguments& arguments) {
  std::vector<Gate> gates;
  std::ranges::transform(arguments.gates, std::back_inserter(gates), analyze::parse_gate);
  const bool as_page = arguments.table.format == "html";
  if (as_page) check_page_output(arguments.table);
  const Diff result = find_diff(arguments, gates);
  (as_page ? print_diff_page : print_table)(render::diff_table(result), arguments.table);
  int status = 0;
  for (const GateResult& gate : result.gates) {
    if (gate.verdict != Verdict::failed) continue;
    say(render::gate_failure_text(gate));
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
