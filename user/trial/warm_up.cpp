#include "trial/warm_up.h"

#include <algorithm>

#include "analyze/diff/build_totals.h"
#include "analyze/findings/findings.h"
#include "analyze/views/groupings.h"
#include "model/programs.h"
#include "store/catalog.h"

namespace ktrace::trial {
namespace {

using namespace std::chrono_literals;

// Even a build with nothing to do runs recipes: automake's go from folder to folder, and CMake's check its
// files. They are short, and write nothing.
bool is_up_to_date(const analyze::Graph& graph, const std::optional<Snapshot>& outputs) {
  constexpr auto kLongestCheck = 15ms;
  const auto is_builder = [](const analyze::Node& node) {
    return node.ran() && node.job->is_builder() && checks_files(node.job->builder);
  };
  const auto works = [&](const analyze::Node& node) {
    if (!node.ran() || node.inline_call || node.job->is_builder() || node.busiest_tool == "cmake")
      return false;
    // The script round the builders.
    if (node.parent == analyze::kNoNode) return node.cpu * 2 > node.end;
    return node.children.empty() && node.unqueued() > kLongestCheck;
  };
  return std::ranges::any_of(graph.nodes, is_builder) && (!outputs || outputs->empty()) &&
         std::ranges::none_of(graph.nodes, works);
}

}  // namespace

WarmUp read_warm_up(const std::string& recording, const std::string& scratch, bool with_findings) {
  const store::Recordings recordings = store::open_recordings({recording});
  const analyze::Query everything;
  const analyze::ViewInput input{recordings, everything};
  const auto packages = std::make_shared<analyze::ImageSums>(recordings, analyze::group_by_package());
  analyze::scan_images(input, store::ImageParts::sums,
                       [&](const analyze::ScannedImage& image) { packages->add(image); });
  analyze::BuildTotals totals = analyze::build_totals(input, packages, {});
  WarmUp warm_up{std::move(totals.meta), totals.figures};
  analyze::GraphCache graphs;
  const analyze::Graph& graph = graphs.of(recordings.at(0));
  if (recordings[0]->run().measured.has(Measure::files) && warm_up.meta.complete) {
    Paths paths = written_files(graph);
    std::erase_if(paths, [&](const std::string& path) { return path.starts_with(scratch); });
    warm_up.outputs = snapshot_of(paths);
  }
  warm_up.up_to_date = is_up_to_date(graph, warm_up.outputs);
  warm_up.slots = graph.slots;
  if (with_findings) warm_up.findings = analyze::findings(recordings, &graphs);
  return warm_up;
}

bool did_no_work(const WarmUp& first, const WarmUp& second) {
  const auto halved = [&](Figure figure) {
    return second.totals[figure].value_or(0) * 2 < first.totals[figure].value_or(0);
  };
  const bool wrote_less = first.outputs && second.outputs ? second.outputs->size() < first.outputs->size()
                                                          : halved(Figure::processes);
  return second.up_to_date || (wrote_less && (halved(Figure::cpu_s) || halved(Figure::wall_s)));
}

}  // namespace ktrace::trial
