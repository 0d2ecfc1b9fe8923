#include "analyze/diff/diff.h"

#include <numeric>

#include "analyze/diff/change.h"
#include "analyze/diff/gates.h"
#include "analyze/diff/matching.h"
#include "catch.h"
#include "random_text.h"
#include "render/diff.h"
#include "render/diff_words.h"

namespace ktrace {

using namespace analyze;
using namespace store;

namespace {

MatchSide side_of(const std::vector<std::string>& paths, const Roots& roots = {}) {
  return {paths.size(), [paths](size_t row) { return RowName{paths[row]}; },
          [roots](bool /*of_compiles*/) {
            return RootsByPackage{{"", roots}};
          }};
}

bool match(const std::string& one, const std::string& other, const Roots& first = {},
           const Roots& second = {}) {
  return match_rows({side_of({one}, first), side_of({other}, second)}).size() == 1;
}

using NewValues = std::vector<std::pair<Figure, double>>;

std::string_view cause_after(const NewValues& changes) {
  const Figures before = {{Figure::processes, 10},  {Figure::open, 1000},     {Figure::minor_faults, 9000},
                          {Figure::syscalls, 5000}, {Figure::lookup_s, 0.01}, {Figure::fault_s, 0.05},
                          {Figure::io_s, 0.01},     {Figure::cpu_s, 1},       {Figure::user_s, 0.9},
                          {Figure::system_s, 0.1},  {Figure::wall_s, 1}};
  Figures after = before;
  for (const auto& [figure, number] : changes) after.set(figure, number);
  const auto explanation = Change(before, after, {kRowNoise}).explain();
  return explanation ? render::cause_text(explanation->cause) : "none";
}

}  // namespace

TEST_CASE("rows match across folders") {
  CHECK(match("/a/sub/x.o", "/b/c/sub/x.o", {"/a"}, {"/b/c"}));
  CHECK(match("/a/src/x.c", "/b/src/x.c", {"/a/build"}, {"/b/build"}));
  CHECK(match("/w/out1/prog", "/w/out2/prog", {"/w", "/w", "/w/out1/obj"}, {"/w", "/w", "/w/out2/obj"}));
  CHECK_FALSE(match("/a/one/x.o", "/b/two/x.o", {"/a"}, {"/b"}));
  CHECK_FALSE(match("/ab/x.o", "/bb/x.o", {"/a"}, {"/b"}));
}

TEST_CASE("rows match across temporary names, and no others") {
  CHECK(match("/tmp/ccA1b2C3.s", "/tmp/ccZz9y8X.s"));
  CHECK(match("/b/TryCompile-a1B2c3/cmTC_0a1b2", "/b/TryCompile-Q9r8S7/cmTC_fffff"));
  CHECK(match("/b/meson-private/tmp8f_k2x1q/testfile.c", "/b/meson-private/tmpzz01abcd/testfile.c"));
  CHECK(match("/t/deps/it-0123456789abcdef", "/t/deps/it-fedcba9876543210"));
  CHECK(match("/b/out.4711.tmp", "/b/out.52.tmp"));
  CHECK(match("/b/stAb12Cd", "/b/stx9YzQw"));
  CHECK(match("/tmp/go-build1234567890/b002/_pkg_.a", "/tmp/go-build987654321/b003/_pkg_.a"));
  CHECK(match("/o/sandbox/linux-sandbox/7/execroot/a.o", "/o/sandbox/linux-sandbox/31/execroot/a.o"));
  for (const auto& [one, other] : {std::pair{"/b/f0001.o", "/b/f0002.o"},
                                   {"/b/tmp_parser.o", "/b/tmp_writer.o"},
                                   {"/b/conf1.o", "/b/conf2.o"},
                                   {"/b/strategy.o", "/b/strlimit.o"},
                                   {"/b/template_a.o", "/b/template_b.o"},
                                   {"/b/confparser.o", "/b/confwriter.o"},
                                   {"/tmp/tree/lexer1.o", "/tmp/tree/parser.o"}})
    CHECK_FALSE(match(one, other));
}

TEST_CASE("each row is in exactly one match") {
  RandomText random(21);
  for (int round = 0; round < 200; ++round) {
    std::array<MatchSide, 2> sides;
    for (MatchSide& side : sides) {
      std::vector<std::string> paths(random.below(12));
      for (std::string& path : paths) path = "/" + random.word(2);
      side = side_of(paths, {"/" + random.word(1)});
    }
    std::array<std::vector<size_t>, 2> seen;
    const Matches matches = match_rows(sides);
    for (size_t index = 0; index < matches.size(); ++index) {
      for (const size_t side : {0U, 1U})
        std::ranges::copy(matches[index].at(side), std::back_inserter(seen.at(side)));
    }
    for (const size_t side : {0U, 1U}) {
      std::vector<size_t> all(sides.at(side).rows);
      std::iota(all.begin(), all.end(), 0);
      REQUIRE(std::ranges::is_permutation(seen.at(side), all));
    }
  }
}

TEST_CASE("a change has the cause that its counts point to, and noise has none") {
  CHECK(cause_after({{Figure::cpu_s, 1.8},
                     {Figure::user_s, 1.7},
                     {Figure::open, 1010},
                     {Figure::minor_faults, 9500}}) == "none");
  CHECK(cause_after({{Figure::open, 3000}, {Figure::syscalls, 7000}}) == "lookups");
  CHECK(cause_after({{Figure::open, 300}}) == "lookups");
  CHECK(cause_after({{Figure::processes, 20}, {Figure::open, 2000}, {Figure::minor_faults, 18000}}) ==
        "spawn");
  CHECK(cause_after({{Figure::processes, 11}, {Figure::open, 5000}}) == "lookups");
  CHECK(cause_after({{Figure::open, 1100}, {Figure::minor_faults, 90000}, {Figure::fault_s, 0.5}}) ==
        "faults");
  CHECK(cause_after({{Figure::syscalls, 90000}, {Figure::io_s, 0.09}}) == "I/O");
  CHECK(cause_after({{Figure::cpu_s, 5}, {Figure::user_s, 4.9}, {Figure::open, 1050}}) == "user time");
  CHECK(cause_after({{Figure::wall_s, 4}}) == "waiting");
}

TEST_CASE("the cause is the largest part of the change, whatever counts moved with it") {
  const NewValues more_faults = {
      {Figure::minor_faults, 40000}, {Figure::fault_s, 0.2}, {Figure::system_s, 0.25}};
  const auto with_faults = [&](NewValues changes) {
    changes.insert(changes.begin(), more_faults.begin(), more_faults.end());
    return cause_after(changes);
  };
  CHECK(with_faults({{Figure::cpu_s, 2.5}, {Figure::user_s, 2.25}}) == "user time");
  CHECK(with_faults({{Figure::cpu_s, 1.2}, {Figure::user_s, 0.95}}) == "faults");
  CHECK(with_faults({{Figure::cpu_s, 4}, {Figure::io_s, 2.8}, {Figure::system_s, 3.1}}) == "I/O");
  CHECK(cause_after(
            {{Figure::processes, 30}, {Figure::cpu_s, 3}, {Figure::user_s, 2.7}, {Figure::fault_s, 0.15}}) ==
        "user time");
  CHECK(cause_after(
            {{Figure::processes, 900}, {Figure::cpu_s, 3}, {Figure::user_s, 1.2}, {Figure::fault_s, 1.5}}) ==
        "spawn");
  CHECK(cause_after(
            {{Figure::syscalls, 9000}, {Figure::io_s, 0.02}, {Figure::cpu_s, 3}, {Figure::user_s, 2.9}}) ==
        "user time");
  CHECK(cause_after({{Figure::minor_faults, 2000},
                     {Figure::fault_s, 0.01},
                     {Figure::cpu_s, 0.3},
                     {Figure::user_s, 0.24}}) == "user time");
}

TEST_CASE("a small change in user time is the cause only if it kept pace with a count") {
  CHECK(cause_after({{Figure::minor_faults, 12000},
                     {Figure::fault_s, 0.07},
                     {Figure::cpu_s, 1.3},
                     {Figure::user_s, 1.18}}) == "user time");
  CHECK(cause_after(
            {{Figure::open, 9000}, {Figure::lookup_s, 0.03}, {Figure::cpu_s, 1.3}, {Figure::user_s, 1.18}}) ==
        "lookups");
}

TEST_CASE("a gate on a time blames the largest part of that time") {
  const Figures before = {{Figure::wall_s, 1},     {Figure::cpu_s, 1},  {Figure::user_s, 0.8},
                          {Figure::kernel_s, 0.2}, {Figure::io_s, 0.1}, {Figure::fault_s, 0.1}};
  const Figures after = {{Figure::wall_s, 30},  {Figure::cpu_s, 9},  {Figure::user_s, 8},
                         {Figure::kernel_s, 1}, {Figure::io_s, 0.7}, {Figure::fault_s, 0.3}};
  const Noise noise;
  const Change change(before, after, noise);
  CHECK(change.cause_of(Figure::cpu_s) == ChangeCause::user_time);
  CHECK(change.cause_of(Figure::kernel_s) == ChangeCause::io);
  CHECK(change.cause_of(Figure::fault_s) == ChangeCause::faults);
  CHECK(change.cause_of(Figure::wall_s) == ChangeCause::waiting);
}

TEST_CASE("a gate's cause is that of its own key") {
  const Figures before = {{Figure::processes, 10},
                          {Figure::open, 100},
                          {Figure::stat, 100},
                          {Figure::user_s, 1},
                          {Figure::cpu_s, 1}};
  const Figures after = {{Figure::processes, 11},
                         {Figure::open, 170},
                         {Figure::stat, 110},
                         {Figure::user_s, 9},
                         {Figure::cpu_s, 9}};
  const Noise noise;
  const Change change(before, after, noise);
  CHECK(change.cause_of(Figure::open) == ChangeCause::lookups);
  CHECK(change.cause_of(Figure::stat) == ChangeCause::spawn);
}

TEST_CASE("a gate is a metric and a rise") {
  CHECK(parse_gate("open=+10%").percent == 10);
  CHECK(parse_gate("kernel_s=0.5%").metric == MetricId::kernel_s);
  for (const char* text :
       {"", "open", "open=", "open=10", "open=-1%", "open=+nan%", "=+1%", "name=+1%", "stat open=+1%"})
    CHECK_THROWS_AS(parse_gate(text), Error);
}

}  // namespace ktrace
