#include <fmt/format.h>

#include <map>

#include "analyze/findings/rule.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

constexpr auto kMaxPerCheck = 15us;

// ktrace sees what a builder reads and checks, but not what it computes. What those two cannot explain is
// that.
struct Activity {
  std::string text;
  std::string_view fix;
};

Activity activity_of(const Job& job, const Counters& counters) {
  constexpr auto kMaxPerByte = 100ns;
  const Nanos half = own_cpu(counters) / 2;
  const int64_t bytes = counters[Counter::read_bytes].value_or(0),
                checks = counters[Counter::stat].value_or(0);
  const bool make = job.kind == JobKind::make;
  if (job.builder == "cargo") return {"in its own code", ""};
  if (job.builder == "go") return {"in its own code", "Profile it with go build -debug-trace=FILE."};
  if (job.builder == "scons") return {"in its own code", "Profile it with scons --debug=time."};
  if (job.builder == "bazel")
    return {"in its own code",
            "Profile it with bazel build --profile=FILE. Under --batch, each run starts a new JVM."};
  if (kMaxPerByte * bytes >= half && kMaxPerByte * bytes >= kMaxPerCheck * checks) {
    const std::string files =
        counters[Counter::open]
            ? fmt::format(", from {} files", human_count(counters[Counter::open].value_or(0) -
                                                         counters[Counter::open_failed].value_or(0)))
            : "";
    return {fmt::format("reading {} of {}{}", human_bytes(bytes), make ? "makefiles" : "manifests and logs",
                        files),
            make ? "Give make less to read: -MMD in place of -MD leaves out the system's headers, and fewer "
                   "sub-makes read the common "
                   "makefiles fewer times. ninja keeps the same dependencies in one binary file, and reads "
                   "them far faster."
                 : "Give it less to read: for ninja, use deps = gcc, and run ninja -t recompact."};
  }
  if (kMaxPerCheck * checks >= half)
    return {"checking " + counted(checks, "file"),
            "Give it fewer files to check: shorten VPATH, and leave the system's headers out with -MMD."};
  if (!make || !counters[Counter::stat]) return {"in its own code", ""};
  return {
      "expanding functions and variables, or matching rules",
      "Look for a function that calls itself, and for a variable set with = that is used many times. $(sort) "
      "removes "
      "duplicates at once, and := expands a value only once, which is safe if nothing in it changes later."};
}

RuleResult find_builder_time(const BuildProfile& build) {
  constexpr auto kUsualPerJob = 1ms;
  constexpr auto kUsualChecking = 500ms;
  constexpr auto kMinCpu = 30ms, kCargoStart = 100ms;
  struct Sum {
    const Job* job = nullptr;
    Counters counters;
    int64_t runs = 0, jobs = 0;
  };
  std::map<std::string, Sum> by_builder;
  for (const BuilderUse& builder : build.builders) {
    Sum& sum = by_builder[builder.job->builder];
    if (sum.job == nullptr) sum.job = builder.job;
    sum.counters += builder.counters;
    sum.jobs += builder.jobs;
    ++sum.runs;
  }
  RuleResult result;
  Nanos costliest{};
  for (const auto& [name, sum] : by_builder) {
    const Nanos cpu = own_cpu(sum.counters),
                checking = kMaxPerCheck * sum.counters[Counter::stat].value_or(0);
    const Nanos unusual = cpu - kUsualPerJob * sum.jobs - std::min<Nanos>(checking, kUsualChecking);
    if (unusual < (name == "cargo" ? kCargoStart : kMinCpu) || unusual * 2 < cpu || cpu * 20 < build.cpu())
      continue;
    if (sum.job->kind == JobKind::make && build.found.contains("make-implicit-rules")) continue;
    const Activity activity = activity_of(*sum.job, sum.counters);
    const std::string where = sum.runs > 1 ? counted(sum.runs, "run") + ", the first" : "1 run,";
    result.add(fmt::format("{}: {} in {}", name, where, excerpt(sum.job->dir)),
               {sum.runs, cpu, sum.counters.time(Counter::run_ns)});
    result.tools.push_back(name);
    if (cpu <= costliest) continue;
    costliest = cpu;
    result.summary =
        fmt::format("{} itself took {} of the CPU time, {}", name, share_of(cpu, build.cpu()), activity.text);
    result.fix = activity.fix;
  }
  return result;
}

}  // namespace

Rule builder_time_rule() {
  return {
      .name = "builder-time",
      .needs = Needs::every_process,
      .fix = "Profile the builder itself: make --debug=v, ninja -d stats or cargo --timings.",
      .find = find_builder_time,
  };
}

}  // namespace ktrace::analyze
