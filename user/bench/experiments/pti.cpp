// Page-table isolation is chosen at boot, so its cost takes two runs: this one, and that of --against.
#include "base/syscall_overheads.h"
#include "base/units.h"
#include "bench/catalog.h"
#include "bench/conditions.h"

namespace ktrace::bench {
namespace {

constexpr const char* kHardware = "cost of PTI on hardware";

void detect(Round& round) {
  const auto isolated = page_tables_are_isolated();
  if (!isolated) throw Error("/proc/cpuinfo lists no x86 flags");
  round.values[""] = *isolated ? 1 : 0;
  round.last = true;
}

void need_two_runs(Round& /*round*/) {
  throw Error("it takes a run with PTI and one without, neither of them emulated",
              "save one with --format json, boot with pti=on or pti=off, and give it to --against");
}

std::string pti_answer(const Measurements& it) {
  const Conditions &here = it.meta.conditions, &there = it.meta.against_conditions;
  const auto either = [&](const char* key) {
    return condition(here, key) == Value(true) || condition(there, key) == Value(true);
  };
  const bool on = it.median("PTI is on") != 0, emulated = either("emulated");
  for (Result& result : it.results) {
    if (result.syscall_equivalents && condition(here, "emulated") == Value(true)) result.note = "Emulated.";
  }
  if (condition(there, "pti") != Value(!on))
    return fmt::format("Open: PTI is {} here, and --against gave no run with it {}.", on ? "on" : "off",
                       on ? "off" : "on");
  const auto with_over_without = [&](const char* name) {
    const double own = it.median(name), other = it.row(name).against_median.value_or(0);
    if (other <= 0) throw Error(fmt::format("the other run has no '{}'", name));
    return on ? own / other : other / own;
  };
  const bool alike = condition(here, "cpu") == condition(there, "cpu") &&
                     condition(here, "kernel") == condition(there, "kernel");
  const std::string caveat = alike ? "" : ", though the CPUs or the kernels differ too";
  if (!emulated) {
    Result& hardware = it.row(kHardware);
    hardware.min = hardware.median = with_over_without("getppid");
    hardware.rounds = it.row("getppid").rounds;
    hardware.skipped.clear();
    hardware.note = "The median of getppid with PTI, over that without" + caveat + ".";
  }
  return fmt::format("{} PTI, getppid takes {} times as long, reading /proc/self/stat {} and a signal {}{}.",
                     emulated ? "Emulated, and no figure for hardware: with" : "With",
                     human_number(with_over_without("getppid")),
                     human_number(with_over_without("open and read /proc/self/stat")),
                     human_number(with_over_without("signal to self")), caveat);
}

}  // namespace

Experiment pti_experiment() {
  Plan plan{{{{"PTI is on", {{Scale::count}}, detect, false},
              {kHardware, {{Scale::ratio}}, need_two_runs, false}}}};
  for (const Experiment& other : {floor_experiment(), own_usage_tax(), signal_tax()})
    plan.insert(plan.end(), other.plan.begin(), other.plan.end());
  return {"pti", "What does page-table isolation add to a call?", plan, pti_answer};
}

}  // namespace ktrace::bench
