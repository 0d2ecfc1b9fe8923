#include <random>

#include "catch.h"
#include "trial/interval.h"
#include "trial/variant.h"

namespace ktrace {
namespace {

using Words = std::vector<std::string>;

struct Tally {
  int faster = 0, slower = 0, missed_mean = 0;
};

// Of a command that takes 1 s. Each experiment is judged after every round, as `ktrace try` does.
Tally experiments(int count, double saving, const std::function<double(std::mt19937&)>& noise) {
  constexpr size_t kRounds = 100;
  std::mt19937 random(7);  // NOLINT(cert-msc51-cpp): the test must repeat
  Tally tally;
  for (int index = 0; index < count; ++index) {
    std::vector<double> savings;
    trial::Judgement judgement;
    while (savings.size() < 5 || (!judgement.decided && savings.size() < kRounds)) {
      savings.push_back(saving + noise(random) - noise(random));
      judgement = trial::judge(savings, 1);
    }
    tally.faster += judgement.verdict == TrialVerdict::faster ? 1 : 0;
    tally.slower += judgement.verdict == TrialVerdict::slower ? 1 : 0;
    const MeanWithError found = trial::mean_with_error(savings);
    tally.missed_mean += std::abs(found.mean - saving) > found.error.value_or(0) ? 1 : 0;
  }
  return tally;
}

double even_noise(std::mt19937& random) { return std::normal_distribution(0.0, 0.07)(random); }

// One run in ten is held up for long.
double spiky_noise(std::mt19937& random) {
  return std::exponential_distribution(1 / (random() % 10 == 0 ? 0.2 : 0.02))(random);
}

Findings findings_with(const std::vector<Trial>& trials) {
  Findings findings;
  for (const Trial& each : trials)
    findings.list.push_back({.name = "rule", .saving_max_s = 1, .worth_fixing = true, .trial = each});
  return findings;
}

Words argv_with(const Words& command, const Trial& change) {
  return trial::variants_of_findings(command, findings_with({change})).at(0).argv;
}

TEST_CASE("looking after every round calls a placebo a difference less than one time in twenty") {
  for (const auto noise : {even_noise, spiky_noise}) {
    const Tally tally = experiments(300, 0, noise);
    CHECK(tally.faster + tally.slower <= 15);
  }
}

TEST_CASE("a true tenth is found, and its interval holds it") {
  for (const auto noise : {even_noise, spiky_noise}) {
    const Tally tally = experiments(300, 0.1, noise);
    CHECK(tally.faster >= 285);
    CHECK(tally.missed_mean <= 15);
  }
}

TEST_CASE("one run gives no interval, and a steady half percent is no difference") {
  CHECK_FALSE(trial::mean_with_error(std::array{1.0}).error.has_value());
  CHECK_FALSE(trial::judge(std::array{1.0}, 2).decided);
  CHECK(trial::judge(std::array{0.005, 0.005, 0.005}, 1).verdict == TrialVerdict::no_difference);
  CHECK(trial::judge(std::array{-0.5, -0.51, -0.5}, 1).verdict == TrialVerdict::slower);
}

TEST_CASE("a trial's -j replaces the command's own, and goes before any --") {
  const Trial jobs{.arguments = {"-j8"}};
  CHECK(argv_with({"make", "-j", "1", "all"}, jobs) == Words{"make", "all", "-j8"});
  CHECK(argv_with({"make", "-j", "all"}, jobs) == Words{"make", "all", "-j8"});
  CHECK(argv_with({"cargo", "test", "--jobs=1", "--", "-j1"}, jobs) ==
        Words{"cargo", "test", "-j8", "--", "-j1"});
  CHECK(argv_with({"make", "-j1"}, {.wrapper = {"mold", "-run"}}) == Words{"mold", "-run", "make", "-j1"});
}

TEST_CASE("trials that set the same list are joined") {
  const Words command = {"./build", "a b"};
  const auto parts = trial::variants_of_findings(
      command, findings_with({{.variables = {"GLIBC_TUNABLES=a=1"}}, {.variables = {"GLIBC_TUNABLES=b=2"}}}));
  const trial::Variant both = trial::combined_variant(command, {&parts.at(0), &parts.at(1)});
  CHECK(both.variables == Words{"GLIBC_TUNABLES=a=1:b=2"});
  CHECK(both.line == "GLIBC_TUNABLES=a=1:b=2 ./build 'a b'");
  CHECK(both.saving_max_s == 2);
}

TEST_CASE("a line gets a shell only if it needs one") {
  const trial::Variant simple = trial::variant_of_line("A='x y' cat \"a b\"");
  CHECK(simple.variables == Words{"A=x y"});
  CHECK(simple.argv == Words{"cat", "a b"});
  CHECK_THROWS(trial::variant_of_line("cat \"a"));
  for (const char* line : {"cat a; cat b", "cat $A", "cat *.c", "ulimit -n 9"})
    CHECK(trial::variant_of_line(line).argv == Words{"/bin/sh", "-c", line});
  CHECK_THROWS(trial::variant_of_line("A=1"));
  CHECK_THROWS(trial::variant_with_variable({"make"}, "=1"));
}

}  // namespace
}  // namespace ktrace
