#include <algorithm>
#include <random>

#include "analyze/graph/longest_path.h"
#include "analyze/graph/simulation.h"
#include "analyze/views.h"
#include "catch.h"
#include "planted_build.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

struct PlantedRecipe {
  std::vector<size_t> prerequisites;
  Nanos cpu, sleep;
};

// A make that runs the recipes one after another, and takes `own_time` before each.
store::Recordings run_in_turn(PlantedBuild& build, const std::vector<PlantedRecipe>& recipes,
                              Nanos own_time = 1us) {
  const auto name = [](size_t index) { return "r" + std::to_string(index); };
  for (size_t index = 0; index < recipes.size(); ++index) {
    PrerequisitesRead read{{{0, false, name(index)}}};
    for (const size_t each : recipes[index].prerequisites) read.entries.push_back({1, false, name(each)});
    build.work(kFirstProcess, own_time);
    build.add(kFirstProcess, std::move(read));
    const ProcessKey process = build.recipe(name(index), "work");
    build.work(process, recipes[index].cpu);
    build.run.wall += recipes[index].sleep;
    build.exit(process);
  }
  return build.play();
}

double wall_with(const store::Recordings& recordings, size_t jobs, size_t cores) {
  const Graph graph = graph_of(recordings.at(0));
  return Simulation(graph).run(jobs, cores).wall();
}

bool is_near(double value, double expected) { return std::abs(value - expected) < 1e-3; }

TEST_CASE("recipes that compute share the cores, and recipes that sleep do not") {
  PlantedBuild computing, sleeping;
  const auto computed = run_in_turn(computing, std::vector<PlantedRecipe>(4, {{}, 1s, 0s}));
  const auto slept = run_in_turn(sleeping, std::vector<PlantedRecipe>(4, {{}, 0s, 1s}));
  CHECK(is_near(wall_with(computed, 1, 8), 4));
  CHECK(is_near(wall_with(computed, 4, 2), 2));
  CHECK(is_near(wall_with(computed, 3, 2), 2.5));
  CHECK(is_near(wall_with(computed, 4, 4), 1));
  CHECK(is_near(wall_with(slept, 4, 1), 1));
  CHECK(is_near(wall_with(slept, 3, 1), 2));
}

TEST_CASE("a make's own time is serial, whatever the jobs") {
  PlantedBuild build;
  const auto recordings = run_in_turn(build, std::vector<PlantedRecipe>(10, {{}, 1s, 0s}), 200ms);
  CHECK(is_near(wall_with(recordings, 1, 64), 12));
  CHECK(is_near(wall_with(recordings, 64, 64), 3));
}

TEST_CASE("a plan of a random graph keeps its order, and lies between the bounds of list scheduling") {
  std::mt19937_64 random(GENERATE(1U, 2U, 3U, 4U, 5U));
  std::vector<PlantedRecipe> recipes;
  std::vector<double> earliest_ends;
  double all_work = 0;
  for (size_t index = 0; index < 60; ++index) {
    PlantedRecipe recipe{{}, 0s, std::chrono::milliseconds(50 + random() % 900)};
    double ready = 0;
    for (size_t edges = index > 0 ? random() % 3 : 0; edges > 0; --edges)
      ready = std::max(ready, earliest_ends[recipe.prerequisites.emplace_back(random() % index)]);
    earliest_ends.push_back(ready + to_seconds(recipe.sleep));
    all_work += to_seconds(recipe.sleep);
    recipes.push_back(recipe);
  }
  PlantedBuild build;
  const Graph graph = graph_of(run_in_turn(build, recipes).at(0));
  const double longest = std::ranges::max(earliest_ends);
  const LongestPath path = longest_path_in(graph).value_or(LongestPath());
  CHECK(is_near(path.length_s, longest));
  double steps = 0;
  for (const PathStep& step : path.steps) steps += step.length_s;
  CHECK(is_near(steps, longest));
  for (const size_t jobs : {1U, 2U, 3U, 8U, 16U}) {
    const Schedule schedule = Simulation(graph).run(jobs, 1);
    const double share = all_work / static_cast<double>(jobs);
    CHECK(schedule.wall() >= std::max(longest, share));
    CHECK(schedule.wall() <= share + longest);
    for (NodeId id = kRoot; id < graph.nodes.size(); ++id) {
      for (const Edge& edge : graph.nodes[id].edges) CHECK(schedule.end[edge.from] <= schedule.start[id]);
    }
  }
}

TEST_CASE("many recipes that wait for many others through a phony target need few edges") {
  constexpr int kEach = 50;
  PlantedBuild build;
  PrerequisitesRead first_user{{{0, false, "use0"}, {1, false, "generated"}}};
  const auto run = [&](const std::string& name) {
    const ProcessKey process = build.recipe(name, "work");
    build.work(process, 1s);
    build.exit(process);
  };
  for (int index = 0; index < kEach; ++index) {
    const std::string name = "make" + std::to_string(index);
    build.add(kFirstProcess, PrerequisitesRead{{{0, false, name}}});
    run(name);
    first_user.entries.push_back({2, false, name});
  }
  for (int index = 0; index < kEach; ++index) {
    const std::string name = "use" + std::to_string(index);
    build.add(kFirstProcess,
              index == 0 ? first_user : PrerequisitesRead{{{0, false, name}, {1, false, "generated"}}});
    run(name);
  }
  const Graph graph = graph_of(build.play().at(0));
  size_t edges = 0;
  for (const Node& node : graph.nodes) edges += node.edges.size();
  CHECK(edges == size_t{2} * kEach);
  CHECK(is_near(Simulation(graph).run_unlimited().wall(), 2));
}

TEST_CASE("files keep their readers and their writer across a live recorder's segments") {
  PlantedBuild build;
  const SharedFile header = share({"/src/a.h", 10, 7}), object = share({"/src/0.o", 20, 8});
  for (int index = 0; index < 20; ++index) {
    const ProcessKey process = build.recipe(std::to_string(index) + ".o", "work");
    build.add(process,
              FilesUsed{{{header}, {object, index == 0 ? FilesUsed::How::written : FilesUsed::How::read}}});
    build.work(process, 1s);
    build.exit(process);
  }
  const store::Recordings recordings = build.play({.segment_time = 3s});
  REQUIRE(recordings.at(0)->runs().size() > 4);
  const Table files = report(recordings, {"file"});
  REQUIRE(files.size == 2);
  CHECK(files.row(0) == Row{"/src/a.h", int64_t{20}, 20.0, int64_t{10}, Value(), false, false, "0.o"});
  CHECK(files.row(1) == Row{"/src/0.o", int64_t{19}, 19.0, int64_t{20}, "0.o", false, false, "1.o"});
}

}  // namespace
}  // namespace ktrace::analyze
