#include "analyze/diff/diff.h"

#include <numeric>

#include "analyze/diff/change.h"
#include "analyze/diff/matching.h"
#include "catch.h"
#include "random_text.h"

namespace ktrace {

using namespace analyze;
using namespace store;

namespace {

Side side_of(const std::vector<std::string>& paths, const Roots& roots = {}) {
  Side side{{}, {{"", roots}}};
  for (const std::string& path : paths) side.rows.push_back({"", {path}});
  return side;
}

bool match(const std::string& one, const std::string& other, const Roots& first = {},
           const Roots& second = {}) {
  return match_rows({side_of({one}, first), side_of({other}, second)}).size() == 1;
}

std::string cause_after(const Figures& changes) {
  const Figures before = {{"processes", 10},  {"open", 1000},    {"minor_faults", 9000}, {"syscalls", 5000},
                          {"lookup_s", 0.01}, {"fault_s", 0.05}, {"io_s", 0.01},         {"cpu_s", 1},
                          {"user_s", 0.9},    {"system_s", 0.1}, {"wall_s", 1}};
  Figures after = before;
  for (const auto& [key, number] : changes) after.at(key) = number;
  return Change(before, after, kRowNoise).reason().value_or(Change::Reason{"none", ""}).cause;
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
    std::array<Side, 2> sides;
    for (Side& side : sides) {
      std::vector<std::string> paths(random.below(12));
      for (std::string& path : paths) path = "/" + random.word(2);
      side = side_of(paths, {"/" + random.word(1)});
    }
    Match seen;
    for (const Match& each : match_rows(sides)) {
      for (const size_t side : {0U, 1U}) std::ranges::copy(each.at(side), std::back_inserter(seen.at(side)));
    }
    for (const size_t side : {0U, 1U}) {
      std::vector<size_t> all(sides.at(side).rows.size());
      std::iota(all.begin(), all.end(), 0);
      REQUIRE(std::ranges::is_permutation(seen.at(side), all));
    }
  }
}

TEST_CASE("a change has the cause that its counts point to, and noise has none") {
  CHECK(cause_after({{"cpu_s", 1.8}, {"user_s", 1.7}, {"open", 1010}, {"minor_faults", 9500}}) == "none");
  CHECK(cause_after({{"open", 3000}, {"syscalls", 7000}}) == "lookups");
  CHECK(cause_after({{"open", 300}}) == "lookups");
  CHECK(cause_after({{"processes", 20}, {"open", 2000}, {"minor_faults", 18000}}) == "spawn");
  CHECK(cause_after({{"processes", 11}, {"open", 5000}}) == "lookups");
  CHECK(cause_after({{"open", 1100}, {"minor_faults", 90000}, {"fault_s", 0.5}}) == "faults");
  CHECK(cause_after({{"syscalls", 90000}, {"io_s", 0.09}}) == "I/O");
  CHECK(cause_after({{"cpu_s", 5}, {"user_s", 4.9}, {"open", 1050}}) == "user time");
  CHECK(cause_after({{"wall_s", 4}}) == "waiting");
}

TEST_CASE("the cause is the largest part of the change, whatever counts moved with it") {
  const Figures more_faults = {{"minor_faults", 40000}, {"fault_s", 0.2}, {"system_s", 0.25}};
  const auto with_faults = [&](Figures changes) {
    changes.insert(more_faults.begin(), more_faults.end());
    return cause_after(changes);
  };
  CHECK(with_faults({{"cpu_s", 2.5}, {"user_s", 2.25}}) == "user time");
  CHECK(with_faults({{"cpu_s", 1.2}, {"user_s", 0.95}}) == "faults");
  CHECK(with_faults({{"cpu_s", 4}, {"io_s", 2.8}, {"system_s", 3.1}}) == "I/O");
  CHECK(cause_after({{"processes", 30}, {"cpu_s", 3}, {"user_s", 2.7}, {"fault_s", 0.15}}) == "user time");
  CHECK(cause_after({{"processes", 900}, {"cpu_s", 3}, {"user_s", 1.2}, {"fault_s", 1.5}}) == "spawn");
  CHECK(cause_after({{"syscalls", 9000}, {"io_s", 0.02}, {"cpu_s", 3}, {"user_s", 2.9}}) == "user time");
  CHECK(cause_after({{"minor_faults", 2000}, {"fault_s", 0.01}, {"cpu_s", 0.3}, {"user_s", 0.24}}) ==
        "user time");
}

TEST_CASE("a small change in user time is the cause only if it kept pace with a count") {
  CHECK(cause_after({{"minor_faults", 12000}, {"fault_s", 0.07}, {"cpu_s", 1.3}, {"user_s", 1.18}}) ==
        "user time");
  CHECK(cause_after({{"open", 9000}, {"lookup_s", 0.03}, {"cpu_s", 1.3}, {"user_s", 1.18}}) == "lookups");
}

TEST_CASE("a gate on a time blames the largest part of that time") {
  const Change change(
      {{"wall_s", 1}, {"cpu_s", 1}, {"user_s", 0.8}, {"kernel_s", 0.2}, {"io_s", 0.1}, {"fault_s", 0.1}},
      {{"wall_s", 30}, {"cpu_s", 9}, {"user_s", 8}, {"kernel_s", 1}, {"io_s", 0.7}, {"fault_s", 0.3}},
      kTotalNoise);
  CHECK(change.cause_of("cpu_s") == "user time");
  CHECK(change.cause_of("kernel_s") == "I/O");
  CHECK(change.cause_of("fault_s") == "faults");
  CHECK(change.cause_of("wall_s") == "waiting");
}

TEST_CASE("a gate's cause is that of its own key") {
  const Change change({{"processes", 10}, {"open", 100}, {"stat", 100}, {"user_s", 1}, {"cpu_s", 1}},
                      {{"processes", 11}, {"open", 170}, {"stat", 110}, {"user_s", 9}, {"cpu_s", 9}},
                      kTotalNoise);
  CHECK(change.cause_of("open") == "lookups");
  CHECK(change.cause_of("stat") == "spawn");
}

TEST_CASE("a gate is a metric and a rise") {
  CHECK(parse_gate("open=+10%").percent == 10);
  CHECK(parse_gate("kernel_s=0.5%").key == "kernel_s");
  for (const char* text :
       {"", "open", "open=", "open=10", "open=-1%", "open=+nan%", "=+1%", "name=+1%", "stat open=+1%"})
    CHECK_THROWS_AS(parse_gate(text), Error);
}

}  // namespace ktrace
