#include "analyze/diff/diff.h"
#include "catch.h"
#include "planted_farm.h"
#include "render/diff_words.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

const std::array kCpuGate = {Gate{MetricId::cpu_s, 10}};

Diff split_of(const std::string& folder, Nanos time) {
  const analyze::Query query{"package"};
  return analyze::diff_split(store::open_recordings({folder}, analyze::selection_for(query, {})), time, query,
                             kCpuGate);
}

Diff last_runs_of(const std::string& folder, const std::string& package) {
  const auto open = [&](const store::Selection& selection) {
    return store::open_recordings({folder}, selection);
  };
  return analyze::diff_last_runs(open, {}, {.package = package}, kCpuGate);
}

}  // namespace

TEST_CASE("of twenty noisy packages on a host that slowed, --split names the one that got worse") {
  std::mt19937 random(GENERATE(1U, 2U, 3U));
  const double host_slowdown = GENERATE(1.0, 1.25);
  PlantedFarm farm;
  Nanos split{};
  for (int round = 0; round < 9; ++round) {
    if (round == 4) split = farm.now();
    for (int package = 0; package < 20; ++package) {
      const double noise = 0.9 + static_cast<double>(random() % 200) / 1000;
      const double seconds = noise * (round >= 4 ? host_slowdown : 1) * (round == 0 ? 2 : 1);
      farm.build_package("p" + std::to_string(package), from_seconds(seconds),
                         package == 7 && round >= 4 ? 400'000 : 1000);
    }
  }
  farm.build_package("p3", 90s, 1, 256);
  farm.build_package("newcomer", 1s, 1);
  const Diff diff = split_of(farm.record(1min), split);
  REQUIRE(diff.size == 20);
  CHECK(diff.rows_that_differ == 1);
  CHECK(diff.row(0).name.name == "p7");
  CHECK(diff.row(0).cause == ChangeCause::lookups);
  CHECK(diff.row(0).runs == std::array<int64_t, 2>{4, 5});
  CHECK(diff.row(0).after[Figure::open] == 400'000);
  CHECK(diff.split->only_on_one_side[1] == std::vector<std::string>{"newcomer"});
  CHECK(std::pair(diff.gates[0].verdict, diff.gates[0].package) ==
        std::pair(Verdict::failed, std::string("p7")));
}

TEST_CASE("a package that has only failed since --split is named, and no gate passes") {
  PlantedFarm farm;
  for (const char* name : {"sound", "broken"}) farm.build_package(name, 1s, 10);
  const Nanos split = farm.now();
  farm.build_package("sound", 1s, 10);
  farm.build_package("broken", 1s, 10, 256);
  const Diff diff = split_of(farm.record(1min), split);
  CHECK(diff.split->unusable_after == std::vector<std::string>{"broken"});
  CHECK(render::diff_legend(diff).ends_with("has since failed, or lost events: broken."));
  CHECK(std::pair(diff.gates[0].verdict, diff.gates[0].package) ==
        std::pair(Verdict::not_judged, std::string("broken")));
}

TEST_CASE("the same rise fails a steady package's gate, and is noise for one whose runs vary") {
  PlantedFarm farm;
  for (const auto time : {1000ms, 1800ms, 600ms, 1500ms, 1000ms}) {
    farm.build_package("steady", 1s, 10);
    farm.build_package("varied", time, 10);
  }
  for (const char* name : {"steady", "varied"}) farm.build_package(name, 1250ms, 10);
  farm.begin_package("steady");  // It never ends.
  const std::string folder = farm.record(5s);
  const Diff steady = last_runs_of(folder, "steady"), varied = last_runs_of(folder, "varied");
  CHECK(steady.before[Figure::open] == 10);
  CHECK(steady.gates[0].verdict == Verdict::failed);
  CHECK(steady.explanation.has_value());
  CHECK(varied.gates[0].verdict == Verdict::within_noise);
  CHECK_FALSE(varied.explanation);
  CHECK_THROWS_WITH(last_runs_of(folder, "*"), Catch::Contains("several packages"));
  CHECK_THROWS_WITH(last_runs_of(folder, "absent"), Catch::Contains("0 finished runs"));
}

TEST_CASE("a side with more runs of a package has its earlier ones left out") {
  PlantedFarm once, thrice;
  once.build_package("zlib", 1s, 10);
  for (const int64_t opens : {500, 700, 12}) thrice.build_package("zlib", 1s, opens);
  const Diff diff = analyze::diff(store::open_recordings({once.record(1h)}),
                                  store::open_recordings({thrice.record(1h)}), {}, kCpuGate);
  CHECK(diff.after[Figure::open] == 12);
  CHECK(diff.gates[0].verdict == Verdict::passed);
  CHECK(diff.meta.warnings == Warnings{{Warning::Kind::runs_left_out, {2}, {}, "new"}});
}

}  // namespace ktrace
