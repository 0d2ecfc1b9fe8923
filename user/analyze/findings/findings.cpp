#include "analyze/findings/findings.h"

#include <fmt/format.h>

#include "analyze/findings/rules.h"
#include "analyze/meta.h"
#include "analyze/sorting.h"
#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

constexpr auto kColumns = std::to_array<Column>({{.key = "name", .brief = true, .heading = "finding"},
                                                 {"cost_s", Unit::seconds, true},
                                                 {"saving_max_s", Unit::seconds, true},
                                                 {"worth_fixing", Unit::id, true},
                                                 {.key = "evidence", .brief = true, .paragraph = true},
                                                 {.key = "fix", .brief = true, .paragraph = true},
                                                 {"summary"}});
constexpr auto kUsualOrder = std::to_array<std::string_view>({"cost_s"});

// What a recording must have measured for a rule to judge it.
enum class Needs : uint8_t { every_process, seconds_by_cause, timed_calls };

bool has_measured(const Run& run, Needs needs) {
  if (needs == Needs::every_process) return run.measured.has(Measure::every_process);
  return needs == Needs::seconds_by_cause ? run.measured.has_seconds_by_cause()
                                          : run.measured.has(Measure::call_times);
}

struct Rule {
  std::string_view name;
  Finding (*apply)(const Survey&);
  Needs needs;
  double allowance;  // For the program's own work round the calls, as a share of their time.
  std::string_view fix;
};

// Building a path costs a program about as much as looking it up costs the kernel.
constexpr double kSearch = 1;
constexpr double kLoop = 0.3;

constexpr auto kRules = std::to_array<Rule>({
    {"include-search", include_search, Needs::timed_calls, kSearch,
     "Drop the -I and -isystem entries that never hit, and put those that hit most first. ktrace report --by "
     "dir "
     "lists them all."},
    {"path-search", path_search, Needs::timed_calls, kSearch,
     "Put the directories that hold the build's tools first in PATH, and drop those that are unused or on a "
     "slow mount."},
    {"loader-search", loader_search, Needs::timed_calls, 0,
     "Trim LD_LIBRARY_PATH and the tool's RUNPATH, or link the tool statically."},
    {"make-implicit-rules", make_implicit_rules, Needs::timed_calls, 0,
     "Run make -r, or put MAKEFLAGS += -r in the makefile; an empty .SUFFIXES: turns off most of the search. "
     "Each breaks "
     "a makefile that relies on a built-in rule, as Lua's does: write that rule out first."},
    {"make-shell", make_shell, Needs::every_process, 0,
     "Have it run once, at its first use: NAME = $(eval NAME := $$(shell CMD))$(NAME). That is safe only if "
     "CMD "
     "gives the same answer from then on. A plain := would run it as the makefile is read, before any file "
     "that "
     "it needs has been built."},
    {"process-storm", process_storm, Needs::every_process, 0,
     "Cache what the helpers work out (configure -C), or use a lighter wrapper, such as slibtool for "
     "libtool."},
    {"repeated-lookups", repeated_lookups, Needs::timed_calls, kSearch,
     "Have the tool remember the answer, or keep the file open."},
    {"page-faults", page_faults, Needs::seconds_by_cause, 0,
     "Have the allocator keep its memory (for glibc, MALLOC_TOP_PAD_ and MALLOC_TRIM_THRESHOLD_). Where "
     "memory is "
     "plentiful, try huge pages: GLIBC_TUNABLES=glibc.malloc.hugetlb=1."},
    {"allocator-churn", allocator_churn, Needs::timed_calls, kLoop,
     "Link the tool with an allocator that keeps freed memory, such as mimalloc or jemalloc; for glibc, "
     "raise "
     "MALLOC_MMAP_THRESHOLD_."},
    {"large-fork", large_fork, Needs::timed_calls, 0,
     "Start children with posix_spawn or vfork, or from a small helper process."},
    {"close-all", close_all, Needs::timed_calls, kLoop,
     "Use close_range, or lower the limit on descriptors (ulimit -n) for the build."},
    {"fsync", sync_calls, Needs::timed_calls, 0,
     "In a tree that can be thrown away, skip them: run the build under eatmydata, or on tmpfs."},
    {"sandbox-setup", sandbox_setup, Needs::timed_calls, 0,
     "Make one sandbox for each phase of the build, not one for each command."},
    {"slow-filesystem", slow_filesystem, Needs::timed_calls, 0,
     "Move the tree to a local disk. If it is on one, its cache may have been cold: record the build again."},
    {"syscall-floor", syscall_floor, Needs::timed_calls, 0,
     "Look for audit rules (auditctl -l), a long seccomp filter, page-table isolation, or another tracer."},
});

Row row_of(const Rule& rule, const Finding& finding, const Survey& survey) {
  const Culprits& culprits = finding.culprits;
  const double measured = to_seconds(culprits.cpu());
  const double spare = std::max(to_seconds(survey.whole.time(Counter::run_ns)) - measured, 0.0);
  const double allowed = std::min(measured * rule.allowance, spare);
  const double cpu_saving = to_seconds(culprits.cpu_saving()) * (measured > 0 ? 1 + allowed / measured : 1);
  const double wait_saving = to_seconds(culprits.wait_saving());
  const double cost = measured + allowed + to_seconds(culprits.wait());
  const double saving = std::min(cpu_saving + wait_saving, cost);
  const Nanos whole = cpu_saving >= wait_saving ? own_cpu(survey.whole.counters) : survey.wall;
  std::string evidence = finding.lead + ". " + culprits.text() + ".";
  if (allowed > 0)
    evidence += " The cost allows " + human_seconds(allowed) + " for the program's own work on these calls.";
  return {std::string(rule.name), cost,        saving, saving * 100 > to_seconds(whole), evidence,
          std::string(rule.fix),  finding.lead};
}

std::string lookups_evidence(const Survey& survey) {
  using enum Counter;
  const Totals& whole = survey.whole;
  std::string text = "Lookups";
  if (whole.counters[stat]) {
    int64_t all = 0, failed = 0;
    for (const Counter counter : {stat, open, access, readlink}) all += whole.count(counter);
    for (const Counter counter : {stat_failed, open_failed, access_failed, readlink_failed})
      failed += whole.count(counter);
    text = fmt::format("{} stat, open, access and readlink calls, of which {} failed,", human_count(all),
                       human_count(failed));
  }
  if (!whole.counters[lookup_ns]) return text + " were not timed.";
  text += fmt::format(" took {} of the CPU time.",
                      human_share(to_seconds(whole.time(lookup_ns)), to_seconds(own_cpu(whole.counters))));
  const auto worst =
      std::ranges::max_element(survey.recipe_lookups, {}, [](const auto& each) { return each.second; });
  if (worst == survey.recipe_lookups.end()) return text;
  return text + fmt::format(" The worst recipe is {}, with {}.", brief(worst->first.first),
                            human_seconds(to_seconds(worst->second)));
}

// Every build has this bill, and it has no one fix: the other rules name the parts that can be saved.
Row lookups_row(const Survey& survey) {
  Row row(kColumns.size());
  row[0] = std::string("lookups");
  if (survey.whole.counters[Counter::lookup_ns]) {
    row[1] = row[2] = to_seconds(survey.whole.time(Counter::lookup_ns));
  }
  row[3] = false;
  row[4] = lookups_evidence(survey);
  return row;
}

}  // namespace

Table findings(const store::Recordings& recordings) {
  const Survey survey = survey_of(recordings);
  Table table{"findings", meta_of(recordings), {kColumns.begin(), kColumns.end()}, 0, {}, {}};
  std::vector<Row> rows = {lookups_row(survey)};
  std::vector<std::string> unchecked;
  for (const Rule& rule : kRules) {
    const auto can_run = [&](const Run& run) { return has_measured(run, rule.needs); };
    if (!std::ranges::all_of(table.meta.recordings, can_run)) unchecked.emplace_back(rule.name);
    if (rule.needs == Needs::timed_calls && !survey.timed) continue;
    const Finding finding = rule.apply(survey);
    if (!finding.culprits.empty()) rows.push_back(row_of(rule, finding, survey));
  }
  if (!unchecked.empty()) table.meta.warnings.push_back({Warning::Kind::rules_unchecked, {}, unchecked});
  table.meta.unchecked = std::move(unchecked);
  table = table_of(std::move(table), std::move(rows), {}, kUsualOrder);
  table.sum_from = nullptr;  // Findings overlap.
  return table;
}

}  // namespace ktrace::analyze
