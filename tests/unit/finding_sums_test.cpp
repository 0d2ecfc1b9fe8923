#include "analyze/findings/findings.h"

#include <fmt/format.h>

#include <algorithm>

#include "analyze/blame_sums.h"
#include "analyze/findings/contributors.h"
#include "catch.h"
#include "random_text.h"
#include "store/catalog.h"
#include "stored_facts.h"

namespace ktrace {
namespace {

// One compiler run of a second, with these lookups.
Findings findings_of_lookups(std::vector<BlameSet::Place> places, Detail detail = Detail::full) {
  StoredFacts stored;
  stored.run.id = "0123456789abcdef";
  stored.run.start = std::chrono::hours(500'000);
  stored.run.wall = std::chrono::seconds(1);
  stored.run.detail = detail;
  stored.run.measured = measures_of(SourceKind::bpf, detail, false);
  stored.run.finished = true;
  Image image;
  image.id = 1;
  image.tool = "cc1";
  image.compile = 1;
  image.end = stored.run.wall;
  image.counters.add(Counter::run_ns, stored.run.wall.count());
  stored.facts = {image, Compile{1, 0, "a.c", "compile", "a.o", "cc"},
                  BlameSet{1, 0, 0, "cc1", std::move(places), true}};
  const TemporaryFolder folder;
  const std::string path = folder.file("build.db", "");
  stored.write(path);
  return analyze::findings(store::open_recordings({path}));
}

std::vector<std::string> sum_lines(analyze::BlameSums& sums) {
  std::vector<std::string> lines;
  sums.for_each([&](const analyze::BlameSum& sum) {
    lines.push_back(fmt::format("{}|{}|{}: {} {} {} {} {} {}", sum.tool, sum.name, sum.origin,
                                sum.sums.misses, sum.sums.hits, sum.sums.sleeps, sum.sums.miss_cpu.count(),
                                sum.sums.hit_cpu.count(), sum.sums.slept.count()));
  });
  return lines;
}

TEST_CASE("blame adds up by name, over the origins that are selected") {
  analyze::BlameSums sums({.origins = {kFromInclude, kFromSystemInclude}});
  sums.add({Blame::Kind::dir, 1, 0, "cc1", "/b", "-I", {.misses = 1}});
  sums.add({Blame::Kind::dir, 2, 0, "cc1plus", "/b", "-isystem", {.misses = 2}});
  sums.add({Blame::Kind::dir, 1, 0, "cc1", "/a", "-I", {.hits = 4}});
  sums.add({Blame::Kind::dir, 1, 0, "sh", "/b", "PATH", {.misses = 8}});
  sums.add({Blame::Kind::path, 1, 0, "cc1", "/b", "-I", {.misses = 16}});
  CHECK(sum_lines(sums) == std::vector<std::string>{"|/a|: 0 4 0 0 0 0", "|/b|: 3 0 0 0 0 0"});
}

TEST_CASE("blame that outgrows its memory gives the same sums in the same order") {
  const analyze::BlameSelection all{.by_tool = true, .by_origin = true};
  analyze::BlameSums in_memory(all), spilled(all, 2000);
  RandomText random(31);
  for (int64_t count = 0; count < 3000; ++count) {
    const std::string name = std::string(random.below(3), count % 2 == 0 ? '\xff' : '/') + random.word(1);
    const Blame blame{Blame::Kind::dir,
                      1,
                      0,
                      count % 3 == 0 ? "cc" : "cc1",
                      name,
                      count % 5 == 0 ? "" : "-I",
                      {count, 1, 2, Nanos(3), Nanos(4), Nanos(5)}};
    in_memory.add(blame);
    spilled.add(blame);
  }
  const std::vector<std::string> expected = sum_lines(in_memory);
  REQUIRE(expected.size() > 50);
  CHECK(sum_lines(spilled) == expected);
  CHECK(sum_lines(spilled) == expected);
}

TEST_CASE("a finding names its three costliest parts, the first of equals, and counts the rest") {
  analyze::Contributors parts;
  for (const auto& [name, seconds] : {std::pair{"a", 1}, {"b", 2}, {"c", 5}, {"d", 2}, {"e", 2}})
    parts.add(name, std::chrono::seconds(seconds));
  CHECK(parts.text() == "c, 5.00 s; b, 2.00 s; d, 2.00 s; and 2 more");
  CHECK(parts.cpu() == std::chrono::seconds(12));
}

TEST_CASE(
    "include directories that never hit are a finding, whose ceiling allows for the compiler's own work") {
  std::vector<BlameSet::Place> places = {{Blame::Kind::dir, "/used", "-I", {.hits = 9}}};
  for (int index = 0; index < 5; ++index) {
    places.push_back({Blame::Kind::dir,
                      fmt::format("/unused{}", index),
                      "-I",
                      {.misses = 40, .miss_cpu = std::chrono::milliseconds(10)}});
  }
  const Findings found = findings_of_lookups(places);
  const Finding& first = found.list.at(0);
  CHECK(first.name == "include-search");
  CHECK(first.summary == "200 misses in 6 include directories, of which 5 never hit");
  CHECK(first.cost_s == 0.05);
  CHECK(first.saving_max_s == 0.15);
  CHECK(first.share == 0.05);
  CHECK_FALSE(first.worth_fixing);  // It is under 0.1 s, and under a tenth of the build.
  CHECK(found.unmeasured.empty());

  places.pop_back();
  CHECK(findings_of_lookups(places).list.size() == 1);
}

TEST_CASE("a rule that a recording did not measure enough for is listed as unchecked") {
  const std::vector<std::string> unchecked = findings_of_lookups({}, Detail::sampled).unmeasured;
  CHECK(std::ranges::count(unchecked, "include-search") == 1);
  CHECK(std::ranges::count(unchecked, "page-faults") == 0);
}

}  // namespace
}  // namespace ktrace
