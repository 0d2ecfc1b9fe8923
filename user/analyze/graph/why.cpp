#include "analyze/graph/why.h"

#include <algorithm>
#include <set>

#include "analyze/graph/longest_path.h"
#include "analyze/graph/triggers.h"
#include "analyze/meta.h"
#include "analyze/near_matches.h"
#include "base/path.h"
#include "base/text.h"

namespace ktrace::analyze {
namespace {

// The ways in which a word can name a recipe, the plainest first.
enum class Spelling : uint8_t { name, path, glob, output, last_part };

std::vector<NodeId> nodes_named(const Graph& graph, Spelling match, const std::string& target,
                                const std::string& cwd) {
  const std::array paths = {absolute_path(cwd, target), absolute_path(graph.recording->run().cwd, target)};
  std::vector<NodeId> found;
  if (match == Spelling::output) {
    for (const std::string& path : paths) {
      if (const auto known = graph.files.find(path); known && found.empty()) found = graph.writers[*known];
    }
    found.erase(std::unique(found.begin(), found.end()), found.end());
    return found;
  }
  const Query query{.recipe = target};
  const Filter filter(query, *graph.recording);
  const auto matches = [&](const Job& job) {
    if (match == Spelling::name) return job.name == target;
    if (match == Spelling::glob) return filter.recipe_passes(job);
    if (job.kind != JobKind::target || base_name(job.name) != base_name(paths[0])) return false;
    const std::string path = absolute_path(job.dir, job.name);
    return match == Spelling::path ? std::ranges::count(paths, path) > 0 : path.ends_with("/" + target);
  };
  std::ranges::copy_if(graph.by_start, std::back_inserter(found), [&](NodeId id) {
    return (match != Spelling::glob || graph.nodes[id].is_recipe()) && matches(*graph.nodes[id].job);
  });
  return found;
}

class Explainer {
 public:
  Explainer(const Graph& graph, const std::optional<LongestPath>& path)
      : graph_(graph), measured_(graph.recording->run().measured), within_(graph.nodes.size()) {
    if (measured_.has(Measure::files)) triggers_ = triggers_in(graph);
    if (path) {
      for (const PathStep& step : path->steps) critical_.insert(step.node);
    }
    for (auto id = static_cast<NodeId>(graph.nodes.size()); id-- > 0;) add_up(id);
  }

  [[nodiscard]] RecipeExplanation explain(NodeId id) const {
    const Node& node = graph_.nodes[id];
    const Within& within = within_[id];
    const Node& busiest = graph_.nodes[within.busiest];
    RecipeExplanation about{node.job->name, node.job->dir, graph_.recording->package(node.package).name, id};
    about.start = node.start;
    about.wall = node.end - node.start;
    about.cpu = within.cpu;
    if (measured_.has(Measure::queue_time)) about.queue = within.queue;
    if (measured_.has(Measure::call_times)) about.kernel = within.kernel;
    about.busiest_tool = busiest.busiest_tool;
    about.busiest_cpu = busiest.busiest_cpu;
    if (measured_.has(Measure::memory) && node.children.empty() && node.peak_bytes > 0)
      about.peak_memory_bytes = node.peak_bytes;
    about.wait_status = node.wait_status;
    if (measured_.has(Measure::oom_kills)) about.oom = within.oom_killed;
    if (!critical_.empty()) about.critical = critical_.contains(id);
    if (graph_.has_edges()) add_wait(node, about);
    if (!triggers_.empty()) add_causes(id, about);
    if (node.job->is_loose()) about.causes.clear();  // Its builder's checks were not seen.
    return about;
  }

 private:
  // A node with all below it.
  struct Within {
    Nanos cpu{}, queue{};
    std::optional<Nanos> kernel;
    NodeId busiest = kNoNode;
    bool oom_killed = false;
  };

  void add(Within& sum, const Within& more) const {
    sum.cpu += more.cpu;
    sum.queue += more.queue;
    if (more.kernel) sum.kernel = sum.kernel.value_or(Nanos()) + *more.kernel;
    sum.oom_killed |= more.oom_killed;
    if (sum.busiest == kNoNode ||
        graph_.nodes[more.busiest].busiest_cpu > graph_.nodes[sum.busiest].busiest_cpu)
      sum.busiest = more.busiest;
  }

  void add_up(NodeId id) {
    const Node& node = graph_.nodes[id];
    add(within_[id], {node.cpu, node.queue, node.kernel, id, node.oom_killed});
    if (id != kRoot) add(within_[node.parent], within_[id]);
  }

  [[nodiscard]] std::string path_of(FileId file) const {
    return file != kNoFile ? graph_.files.path_of(file) : "";
  }

  void add_wait(const Node& node, RecipeExplanation& about) const {
    about.order_known = true;
    if (node.after.from == kNoNode) return;
    about.after = {graph_.nodes[node.after.from].job->name, node.after.kind, path_of(node.after.file),
                   node.after.from};
    if (node.after.kind != EdgeKind::slot || node.after_inherited) return;
    Nanos ready = graph_.nodes[node.parent].start;
    for (const Edge& edge : node.edges) ready = std::max(ready, graph_.nodes[edge.from].end);
    about.ready = std::min(ready, node.start);
  }

  void add_causes(NodeId id, RecipeExplanation& about) const {
    const Node& node = graph_.nodes[id];
    about.inputs = node.inputs;
    for (const FileId file : node.outputs) about.outputs.push_back(path_of(file));
    about.trigger = first_cause_name(graph_, triggers_, id);
    about.guessed = triggers_[id].guessed;
    // A trail can be as long as the build, so only its start and its end are given.
    constexpr size_t kMostLinks = 16;
    for (NodeId each = id; each != kNoNode; each = triggers_[each].through) {
      if (about.causes.size() == kMostLinks) each = triggers_[id].first;
      about.causes.push_back(
          {graph_.nodes[each].job->name, triggers_[each].reason, path_of(triggers_[each].file), each});
    }
  }

  const Graph& graph_;
  Measures measured_;
  std::vector<Trigger> triggers_;
  std::set<NodeId> critical_;
  std::vector<Within> within_;
};

Error no_such_recipe(const std::vector<Graph>& graphs, const std::string& target) {
  std::set<std::string> names;
  std::string cause = "no recipe for " + target + " ran; a target that was up to date is not recorded";
  for (const Graph& graph : graphs) {
    for (const Node& node : graph.nodes) {
      if (node.is_recipe() && node.job->is_named()) names.insert(node.job->name);
    }
    if (graph.recording->is_cut()) cause = "no recipe for " + target + " began in that period";
    if (!graph.recording->run().measured.has(Measure::every_command))
      cause = "no recipe for " + target + " was seen, but this source can miss short ones";
  }
  if (names.empty()) return Error(cause, "this recording has no named recipe; see ktrace report --by tool");
  return Error(cause, "the nearest that ran: " + join(nearest_names(target, names), ", "));
}

}  // namespace

std::vector<RecipeExplanation> explain(const store::Recordings& recordings, const std::string& target,
                                       const std::string& cwd, Meta& meta) {
  std::vector<Graph> graphs;
  for (const auto& recording : recordings) graphs.push_back(graph_of(recording));
  std::vector<RecipeExplanation> found;
  for (const Spelling match :
       {Spelling::name, Spelling::path, Spelling::glob, Spelling::output, Spelling::last_part}) {
    for (const Graph& graph : graphs) {
      const std::vector<NodeId> nodes = nodes_named(graph, match, target, cwd);
      if (nodes.empty()) continue;
      const auto path = longest_path_in(graph);
      if (path && graphs.size() == 1) meta.critical_path_s = path->length_s;
      const Explainer explainer(graph, path);
      for (const NodeId id : nodes) found.push_back(explainer.explain(id));
    }
    if (found.empty()) continue;
    for (const Measure measure : {Measure::job_tree, Measure::files})
      warn_unless_measured(recordings, measure, meta);
    return found;
  }
  throw no_such_recipe(graphs, target);
}

void add_explanations(std::vector<Timeline>& timelines, const store::Recordings& recordings,
                      const std::shared_ptr<GraphCache>& graphs) {
  for (size_t at = 0; at < recordings.size(); ++at) {
    const Graph& graph = graphs->of(recordings[at]);
    timelines[at].explain =
        [graphs, &graph, explainer = Explainer(graph, graphs->longest_path_of(recordings[at]))](
            const Span& span) { return explainer.explain(graph.node_of(span.first_job)); };
  }
}

}  // namespace ktrace::analyze
