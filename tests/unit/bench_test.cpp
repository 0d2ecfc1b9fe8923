#include <sstream>

#include "base/units.h"
#include "bench/catalog.h"
#include "bench/saved_results.h"
#include "bench/scratch.h"
#include "catch.h"
#include "random_text.h"
#include "render/render.h"

namespace ktrace {

using namespace bench;
using namespace render;

namespace {

using namespace std::chrono_literals;

Measured rounds_of(const Group& group, int rounds) {
  const BenchSettings settings{true, "/nonexistent"};
  const Scratch scratch(settings.dir);
  BenchContext context(settings, scratch);
  return unpack(pack(take_rounds(group, context, {rounds, 1ms})));
}

// A case that only says how long its work took.
Case taking(const char* name, Nanos each, std::optional<double> reference = {}, Scale scale = Scale::ns) {
  return timed(name, scale, reference, [=](Round& round) { round.elapsed = each * round.repeats; });
}

std::string json_of(const std::vector<Result>& results) {
  std::ostringstream out;
  std::ranges::find(formats(), "json", &Format::name)->write(out, table_of(results, {}, false), {});
  return out.str();
}

}  // namespace

TEST_CASE("a figure is for one repeat, however many a round takes") {
  const Measured measured = rounds_of({{taking("short", 7ns), taking("long", 3s)}}, 5);
  CHECK(measured.figures[0].values == std::vector<double>(5, 7));
  CHECK(measured.figures[1].values == std::vector<double>(5, 3e9));
  CHECK(measured.floor.size() == 5);
}

TEST_CASE("each case has a turn in each round, and not always in the same order") {
  std::string turns;
  Group group;
  for (const char name : {'a', 'b', 'c'})
    group.cases.push_back(
        {{name}, {{}}, [&turns, name](Round& it) { turns += name, it.values[""] = 1; }, false});
  rounds_of(group, 4);
  REQUIRE(turns.size() == 12);
  for (size_t at = 0; at < turns.size(); at += 3)
    CHECK(std::ranges::is_permutation(turns.substr(at, 3), std::string("abc")));
  CHECK(turns.substr(0, 6) != turns.substr(6));
}

TEST_CASE("a case that fails in a late round has no figure, and the others keep theirs") {
  const auto falters = [calls = 0](Round& round) mutable {
    verify(++calls < 3, "the bytes differ");
    round.values[""] = 1;
  };
  const auto refuses = [](Round& /*round*/) { throw Error("no tool", "install it"); };
  const Measured measured =
      rounds_of({{{"falters", {{}}, falters, false}, {"refuses", {{}}, refuses}, taking("fine", 1ms)}}, 5);
  CHECK(measured.figures[0].values.empty());
  CHECK(measured.figures[0].failed);
  CHECK(measured.figures[0].skipped == "its check failed: the bytes differ");
  CHECK_FALSE(measured.figures[1].failed);
  CHECK(measured.figures[1].skipped == "no tool; install it");
  CHECK(measured.figures[2].values.size() == 5);
}

TEST_CASE("results are in their units, beside the group's first case and the floor") {
  const Group group{{taking("first", {}, 2, Scale::us), taking("second", {}, 10, Scale::us),
                     taking("rate", {}, {}, Scale::mb_per_s), taking("absent", {}, 4, Scale::us)}};
  const Measured measured{
      {{{3000, 1000, 2000}, "", ""}, {{6000, 9000, 5000}, "", ""}, {{1, 2, 4}, "", ""}, {{}, "no", ""}},
      {100, 100, 900}};
  const std::vector<Result> results = results_of("T0", group, measured);
  CHECK((results[0].min == 1 && results[0].median == 2 && !results[0].ratio));
  CHECK((results[1].ratio == 3 && results[1].reference_ratio == 5 && results[1].baseline == "first"));
  CHECK(results[1].syscall_equivalents == 60);
  CHECK((results[2].min == 250 && results[2].median == 500 && !results[2].ratio));
  CHECK((!results[3].min && !results[3].ratio && results[3].reference_ratio == 2));
}

TEST_CASE("no two rows of an experiment share a name") {
  for (const Experiment& experiment : experiments("")) {
    std::map<std::string, int> names;
    for (const Group& group : experiment.plan) {
      for (const Result& result : results_of(experiment.name, group, nothing_measured(group, "no")))
        CHECK(++names[result.name] == 1);
    }
  }
}

TEST_CASE("a saved result reads back, and a damaged one is read or refused") {
  std::vector<Result> results = {{"a", "T1", "ns", 1.5, 2.5}, {"b", "T1", "ns"}};
  const std::string saved = json_of(results);
  results.push_back({"a", "T2", "ns"});
  results.push_back({"a", "T1", "us"});
  CHECK(attach_saved_figures(parse_saved(saved, "f"), results));
  CHECK((results[0].against_min == 1.5 && results[0].against_median == 2.5));
  for (size_t at = 1; at < results.size(); ++at) CHECK_FALSE(results[at].against_median);
  CHECK_THROWS_AS(parse_saved(std::string(100'000, '['), "f"), Error);

  RandomText random(6);
  int refused = 0;
  for (int trial = 0; trial < 500; ++trial) {
    const size_t at = random.below(saved.size()), length = random.below(8);
    try {
      const SavedResults read = parse_saved(std::string(saved).replace(at, length, random.word(4)), "f");
      CHECK(read.results.size() <= 2);
    } catch (const Error&) {
      ++refused;
    }
  }
  CHECK(refused > 100);
}

}  // namespace ktrace
