#include "analyze/findings/findings.h"

#include "base/files.h"
#include "catch.h"
#include "planted_build.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

// Each plant adds `amount` of its problem to a healthy build.
struct Plant {
  std::string rule;
  int harmless, harmful;  // The amounts on each side of the rule's limit.
  void (*add)(PlantedBuild& build, int amount);
};

// One recipe, which also does 100 ms of its own work.
void run_tool(PlantedBuild& build, const std::function<void(ProcessKey)>& act,
              std::vector<std::string> variables = {}) {
  const ProcessKey tool = build.recipe("generated", "tool", std::move(variables));
  act(tool);
  build.work(tool, 100ms);
  build.exit(tool);
}

void repeat_lookup(PlantedBuild& build, ProcessKey process, int times, Family family, const std::string& path,
                   Outcome outcome, Nanos slept = {}) {
  for (int index = 0; index < times; ++index) build.look_up(process, family, path, outcome, slept);
}

std::vector<Plant> plants() {
  return {
      {"include-search", 4, 5, [](PlantedBuild& build, int dirs) { build.compile("big", dirs, 60); }},
      {"path-search", 199, 200,
       [](PlantedBuild& build, int misses) {
         run_tool(build,
                  [&](ProcessKey tool) {
                    repeat_lookup(build, tool, misses, Family::stat, "/opt/bin/cc", Outcome::miss);
                  },
                  {"PATH=/opt/bin:/usr/bin"});
       }},
      {"loader-search", 199, 200,
       [](PlantedBuild& build, int misses) {
         const ProcessKey tool = build.recipe("generated", "tool", {"LD_LIBRARY_PATH=/opt/lib"});
         repeat_lookup(build, tool, misses, Family::open, "/opt/lib/libz.so.1", Outcome::miss);
         build.work(tool, 2ms);
         build.exit(tool);
       }},
      {"make-implicit-rules", 199, 200,
       [](PlantedBuild& build, int files) {
         build.look_up(kFirstProcess, Family::stat, "SCCS", Outcome::miss);
         build.call(kFirstProcess, "stat", files + 1, 1ms, 1);
         build.work(kFirstProcess, 100ms);
       }},
      {"make-shell", 4, 5,
       [](PlantedBuild& build, int runs) {
         for (int index = 0; index < runs; ++index) {
           const ProcessKey shell = build.spawn(kFirstProcess, "git describe", MakeJob{true, ""});
           build.work(shell, 5ms);
           build.exit(shell);
         }
       }},
      // The healthy build's make is no helper, and nor are its compilers.
      {"process-storm", 199, 200,
       [](PlantedBuild& build, int helpers) {
         run_tool(build, [&](ProcessKey tool) {
           for (int index = 0; index < helpers; ++index) {
             const ProcessKey sed = build.spawn(tool, "sed");
             build.work(sed, 1ms);
             build.exit(sed);
           }
         });
       }},
      {"repeated-lookups", 999, 1000,
       [](PlantedBuild& build, int hits) {
         run_tool(build, [&](ProcessKey tool) {
           repeat_lookup(build, tool, hits, Family::stat, "/etc/localtime", Outcome::hit);
         });
       }},
      {"page-faults", 9999, 10000,
       [](PlantedBuild& build, int faults) {
         run_tool(build, [&](ProcessKey tool) {
           build.count(tool, Counter::minor_faults, faults);
           build.count(tool, Counter::fault_ns, Nanos(60ms).count());
         });
       }},
      {"allocator-churn", 99, 100,
       [](PlantedBuild& build, int unmaps) {
         run_tool(build, [&](ProcessKey tool) { build.call(tool, "munmap", unmaps, 10ms); });
       }},
      {"large-fork", 4, 5,
       [](PlantedBuild& build, int forks) {
         run_tool(build, [&](ProcessKey tool) {
           build.count(tool, Counter::max_rss_bytes, 64 << 20);
           build.call(tool, "clone", forks, 1ms * forks);
         });
       }},
      {"close-all", 999, 1000,
       [](PlantedBuild& build, int failures) {
         run_tool(build, [&](ProcessKey tool) { build.call(tool, "close", failures + 3, 1ms, failures); });
       }},
      {"fsync", 0, 1,
       [](PlantedBuild& build, int calls) {
         run_tool(build, [&](ProcessKey tool) { build.call(tool, "fsync", calls, 1ms * calls); });
       }},
      {"sandbox-setup", 4, 5,
       [](PlantedBuild& build, int sandboxes) {
         for (int index = 0; index < sandboxes; ++index)
           run_tool(build, [&](ProcessKey tool) { build.call(tool, "unshare", 1, 1ms); });
       }},
      {"slow-filesystem", 9, 10,
       [](PlantedBuild& build, int sleeps) {
         run_tool(build, [&](ProcessKey tool) {
           repeat_lookup(build, tool, sleeps, Family::open, "/nfs/a.h", Outcome::miss, 1ms);
         });
       }},
      {"syscall-floor", 1499, 1500,
       [](PlantedBuild& build, int nanoseconds) { build.run.costs.bare_call = nanoseconds; }},
  };
}

std::set<std::string> rules_that_fire(const Plant& plant, int amount) {
  PlantedBuild build;
  for (const char* stem : {"a", "b", "c"}) build.compile(stem, 1, 10);
  plant.add(build, amount);
  std::set<std::string> names;
  for (const Finding& finding : analyze::findings(build.play()).list) names.emplace(finding.name);
  // These report a large cost that no other rule has found worth fixing.
  for (const char* general : {"kernel-time", "costly-tool", "builder-time"}) names.erase(general);
  return names;
}

}  // namespace

TEST_CASE("each rule fires on its planted problem, alone, and is silent just below its limit") {
  const std::string always = "lookups";
  for (const Plant& plant : plants()) {
    INFO(plant.rule);
    CHECK(rules_that_fire(plant, plant.harmless) == std::set<std::string>{always});
    CHECK(rules_that_fire(plant, plant.harmful) == std::set<std::string>{always, plant.rule});
  }
}

TEST_CASE("the documentation has every rule, and no other") {
  const std::string page = read_file(KTRACE_SOURCE_DIR "/docs/findings.md").value();
  std::set<std::string> documented;
  for (const std::string_view line : split(std::string_view(page).substr(page.find("## Rules")), '\n')) {
    if (line.starts_with("| `")) documented.emplace(split(line, '`').at(1));
  }
  const Findings found = analyze::findings(PlantedBuild().play());
  std::set<std::string> rules = {"lookups"};
  for (const auto* names : {&found.checked, &found.unmeasured}) rules.insert(names->begin(), names->end());
  CHECK(rules == documented);
}

TEST_CASE("a finding is worth fixing from a fiftieth of the build") {
  const auto fsync_of = [](Nanos time) {
    PlantedBuild build;
    const ProcessKey tool = build.recipe("generated", "tool");
    build.call(tool, "fsync", 1, time);
    build.work(tool, 10s - time);
    build.exit(tool);
    const std::vector<Finding> list = analyze::findings(build.play()).list;
    return std::ranges::any_of(list,
                               [](const Finding& each) { return each.name == "fsync" && each.worth_fixing; });
  };
  CHECK(fsync_of(201ms));
  CHECK_FALSE(fsync_of(199ms));
}

TEST_CASE("a script is a tool of its own, and code on the command line is its interpreter's") {
  const auto culprit_of = [](std::string_view command) {
    PlantedBuild build;
    const ProcessKey tool = build.recipe("generated", command);
    build.work(tool, 1s);
    build.exit(tool);
    return analyze::findings(build.play()).largest_costs.at(0).name;
  };
  CHECK(culprit_of("python3.11 -u tools/gen.py") == "gen.py");
  CHECK(culprit_of("bash -eo pipefail gen.sh") == "gen.sh");
  CHECK(culprit_of("bash -ec 'cat gen.sh'") == "bash");
  CHECK(culprit_of("perl -ne 1 gen.c") == "perl");
}

}  // namespace ktrace
