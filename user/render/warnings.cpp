#include "render/warnings.h"

#include <fmt/format.h>

#include <algorithm>
#include <span>

#include "base/clock.h"
#include "base/text.h"
#include "base/units.h"
#include "model/losses.h"
#include "model/measures.h"
#include "model/tiers.h"
#include "render/lists.h"

namespace ktrace::render {
namespace {

double seconds_in(const Warning& warning, size_t index) { return to_seconds(Nanos(warning.number(index))); }

// "REASON, so ", or nothing.
std::string because(const std::string& reason) { return reason.empty() ? "" : reason + ", so "; }

// The figures are those of docs/benchmarks.md.
std::string ptrace_sentence(bool stops_at_lookups, bool seccomp) {
  const char* slowdown = !stops_at_lookups ? "0 to 25%" : seccomp ? "1.2 to 2.2 times" : "1.2 to 4 times";
  return fmt::format(
      "ptrace gives no seconds by cause; it slows a build by about {}, which inflates CPU times, "
      "and breaks setuid programs, LeakSanitizer and debuggers{}",
      slowdown, seccomp ? "; with --seccomp, the build's lookups fail if ktrace-helper is killed" : "");
}

// The kernel's total leaves out orphans, which polling may have seen.
std::string unseen_cpu_sentence(double seen, double charged) {
  const double unseen = std::max(charged - seen, 0.0);
  return fmt::format(
      "polling did not see {} ({}) of the {} of CPU time that the kernel charged to the command",
      human_seconds(unseen), human_share(unseen, charged), human_seconds(charged));
}

std::string loss_sentence(int64_t events, Loss loss) {
  const char* effect =
      loss_scope(loss) == LossScope::paths
          ? "the counts by dir, path, file and mapping are too low, and first causes and edges may be wrong"
          : "counts are too low";
  return fmt::format("{} lost, so {}: {}", counted(events, "event was", "events were"), effect,
                     reason_of(loss));
}

std::string suggestion(const Warning& unmatched, const std::string& thing) {
  if (unmatched.number(0) == 0 || unmatched.words.empty()) return "";
  const auto nearest = std::span(unmatched.words).subspan(1);
  if (nearest.empty()) return "; no " + thing + " has a name here";
  return (nearest.size() == 1 ? "; the nearest is " : "; the nearest are ") + join(nearest, ", ");
}

std::string oom_sentence(const Warning& kill) {
  const std::string recipe = kill.word(1).empty() ? "" : " of recipe " + kill.word(1);
  std::string text = fmt::format("out of memory: the kernel's OOM killer ended {} (pid {}){}", kill.word(0),
                                 kill.number(0), recipe);
  if (kill.number(1) > 0)
    text += fmt::format(", which held {} of the build's {}", human_bytes(kill.number(1)),
                        human_bytes(kill.number(2)));
  if (kill.words.size() <= 2) return text + "; no other recipe was running";
  return text + "; also running: " + first_of(std::span(kill.words).subspan(2), kill.number(3)) +
         "; ktrace plan --memory SIZE finds a -j that fits";
}

std::string unmeasured_sentence(const Warning& lack) {
  const auto measure = static_cast<Measure>(lack.number(0));
  const char* what = measure == Measure::files       ? "the files that recipes used, or why they ran"
                     : measure == Measure::mappings  ? "the mappings of faults"
                     : measure == Measure::memory    ? "memory over time"
                     : measure == Measure::oom_kills ? "OOM kills"
                                                     : "the build's graph";
  if (lack.number(1) != 0)
    return fmt::format("a recording of format 1 does not hold {}; record the build again", what);
  const bool source_can = lack.word(0) == "bpf" || (lack.word(0) == "ptrace" && measure != Measure::mappings);
  if (!source_can) {
    return fmt::format("--source {} cannot see {}; record with {}", lack.word(0), what,
                       measure == Measure::mappings ? "BPF" : "BPF or ptrace");
  }
  if (lack.word(1) == "full")
    return fmt::format("the kernel had no tracepoint for page faults, so it did not show {}", what);
  return fmt::format("--detail {} does not record {}; record with --detail full", lack.word(1), what);
}

std::string thinned_sentence(const Warning& thinned) {
  const std::string rows(thinned.number(0) == 0 ? "processes" : "recipes");
  const std::string kept =
      thinned.number(2) == 0 ? "no longer kept" : "kept only since " + utc_text(Nanos(thinned.number(2)));
  return fmt::format("this needs {}, which are {}: the work of {} is {}; report --by package has all", rows,
                     kept, counted(thinned.number(1), "thinned segment"),
                     thinned.number(3) != 0 ? fmt::format("under {}", kThinnedRow) : "left out");
}

std::string sentence(const Warning& warning) {
  using enum Warning::Kind;
  const int64_t number = warning.number(0);
  const std::string word = warning.word(0), second_word = warning.word(1);
  const char* whose = number != 0 ? "the other" : "this";
  switch (warning.kind) {
    case format_1_text:
    case unreadable:
      return warning.word(0);

    case source_fell_back:
      return fmt::format("using --source {}, not BPF ({}); to get BPF, {}", word, second_word,
                         warning.word(2));
    case connector_limits:
      return "the proc connector sees no system calls, and can miss a short program's arguments";
    case polling_limits:
      return fmt::format("polling /proc every {} ms sees no system calls, and misses short processes",
                         number);
    case ptrace_limits:
      return ptrace_sentence(number != 0, warning.number(1) != 0);
    case named_by_fragment:
      return because(word) +
             "recipes are named by a makefile fragment: the build sees MAKEFILES and KTRACE_TARGET, and each "
             "make does a few more lookups; --names infer leaves the build alone";
    case inference_needs_calls:
      return "--names infer needs system calls, which --detail " + word +
             " does not see, so recipes get no names";
    case live_without_bpf:
      return "WITHOUT BPF THERE ARE NO SYSTEM CALLS AND NO MAKE TARGETS: only packages, programs, CPU time "
             "and faults. For the rest, build a kernel with the options of ktrace doctor --kconfig, or wrap "
             "the builder: ktrace --source ptrace -- CMD";
    case live_names_inferred:
      return because(word) + (number != 0 ? "recipes are named only by inference"
                                          : "recipes get no names: inference needs --detail lookups or more");
    case sudo_reset_environment:
      return "sudo resets PATH and drops variables such as CC and CFLAGS; if the build needs them, run: "
             "ktrace --sudo -- ...";
    case light_needs_bpf:
      return "--detail light needs BPF, so --source " + word +
             " records at --detail process, with no counts of calls" +
             (number != 0 ? ", and --count-package does nothing" : "");

    case windows_missed:
      return counted(number, "window was", "windows were") + " missed, since " +
             (word.empty() ? "the recorder was stopped or starved"
                           : "the hook on calls would not attach (" + word + ")") +
             ": estimated counts are too low by the calls of a third of a second for each, beyond their "
             "errors";
    case ends_unseen:
      return counted(number, "process was", "processes were") +
             " not seen to end, and may have a few seconds too much wall time";
    case other_users_programs:
      return counted(number, "program") +
             " ran with another user's or group's rights, and neither that nor what it started was watched; "
             "run ktrace as root, or with --sudo";
    case make_not_probed:
      return word + "; its recipes are named by inference";
    case fault_timing_stopped:
      return word + ", so some faults are priced like much earlier ones";
    case no_fault_tracepoint:
      return "this kernel has no tracepoint for page faults, so faults, fault_s and kernel_s are null; "
             "minor_faults and major_faults count them, and --detail sampled gives their seconds";
    case faults_untimed:
      return word + ", so fault_s and kernel_s are null; " + second_word;
    case compat_calls_unseen:
      return "--detail lookups cannot see the calls of " + counted(number, "32-bit task") +
             ": their counts are null, and sums leave them out; --detail count sees them";
    case targets_cut:
      return "the name of a target was cut to 4,095 bytes, in " + counted(number, "line");
    case no_taskstats:
      return word + ", so CPU time, faults and I/O are null; " + second_word;
    case programs_unread:
      return fmt::format(
          "{} of {} ended before /proc could be read: they have no argv, recipe name or compile row",
          human_count(number), counted(warning.number(1), "program"));
    case cpu_unseen:
      return unseen_cpu_sentence(seconds_in(warning, 0), seconds_in(warning, 1));
    case stolen_time:
      return "the hypervisor stole over 5% as much time as this host was busy; seconds by cause include "
             "that, and may be too high, but cpu_s and counts do not";

    case server_client:
      return word +
             " hands work to a server, and that work is not in the rows that asked for it; to measure it, "
             "build without the server";
    case commands_cut:
      return fmt::format("{} cut to {}; counts are not affected",
                         counted(number, "command line was", "command lines were"),
                         human_bytes(warning.number(1)));
    case directories_unknown:
      return "the directory of " + counted(number, "program") +
             " is null: its path passed 4,096 bytes, or could not be read";
    case peaks_unread:
      return "max_rss_bytes leaves out " + counted(number, "program") + " that an exec replaced";
    case still_running:
      return counted(number, "process was", "processes were") +
             " not seen to end, and counted only until the command did";

    case oom_kill:
      return oom_sentence(warning);
    case unfinished:
      return number != 0
                 ? "a segment is still being written, was cut short or is missing"
                 : "the recording was cut short, or is still being written: running processes have no counts";
    case events_lost:
      return loss_sentence(number, loss_numbered(warning.number(1)));
    case segments_missing:
      return counted(number, "segment is", "segments are") + " missing from its middle";
    case last_segments_missing:
      return fmt::format("the recorder went on after {}, but the segments after number {} are missing",
                         utc_text(Nanos(number)), warning.number(1));
    case period_divides:
      return "processes with " + human_seconds(seconds_in(warning, 0)) +
             " of CPU time ran across --since or --until, so their work inside the period is an estimate";
    case file_skipped:
      return word + (number != 0 ? "; it is skipped, and may have held work" : "; it is skipped");
    case more_files_skipped:
      return counted(number, "more file is", "more files are") + " skipped";
    case thinned:
      return thinned_sentence(warning);
    case thinned_unshipped:
      return counted(number, "segment was", "segments were") + " thinned before --on-rotate had shipped " +
             (number == 1 ? "it" : "them") + ", so no copy has the processes";
    case runs_left_out:
      return counted(number, "earlier run is", "earlier runs are") +
             " left out, so that both sides have as many runs of each package";
    case runs_not_whole:
      return counted(number, "run is", "runs are") + " left out: " + word;
    case unlike_recordings:
      return "its source or detail differs from the first recording's, so some sums cover only some "
             "recordings";
    case queue_time_partial:
      return "queue_s leaves out the recordings of format 1, which do not hold it";

    case paths_unseen:
      return "--detail " + word + " sees no paths; record with --detail full, on BPF or ptrace";
    case hits_unrecorded:
      return word + " holds only misses by directory; record with --paths";
    case view_has_no_times:
      return "this view has no times, so it takes in the whole of each file that the period touches";
    case calls_uncounted:
      return "--detail " + word + (number != 0 ? " counts only lookups" : " counts no system call") +
             "; record with --detail count or full, on BPF or ptrace, to see them all";
    case calls_estimated:
      return "these counts are estimates, from the 3% of the time in which --detail light counts, and a rare "
             "call "
             "may be missing; for exact ones, record with --count-package or --detail count";
    case cpu_unmeasured:
      return "no CPU time was measured, so it is not known when cores sat idle";
    case cores_denied:
      return "the build queued for " + human_share(seconds_in(warning, 0), seconds_in(warning, 1)) +
             " of the cores' time, which is not counted as idle: other work had them, or a CPU limit held it "
             "back; ktrace report --sort queue_s shows what waited";
    case empty_period:
      return "nothing was recorded in that period";
    case no_rows:
      return "no row of this view lies" + (word.empty() ? "" : " under a recipe that matches " + word) +
             (second_word.empty() ? "" : " in a package that matches " + second_word);
    case recipe_unmatched:
      return "no row lies under a recipe that matches " + word + suggestion(warning, "recipe");
    case package_unmatched:
      return "no row lies in a package that matches " + word + suggestion(warning, "package");
    case rules_unchecked:
      return fmt::format("not checked: {}; {}", join(warning.words, ", "),
                         warning.number(0) != 0 ? kNeedOneBuild : kHowToCheck);

    case not_measured:
      return unmeasured_sentence(warning);
    case path_of_live:
      return "a live recording is of many builds, and has no one critical path; --by chain shows what each "
             "waited for";
    case plan_from_ptrace:
      return "ptrace's stops look like sleeping, so these times are too long, and more jobs than cores will "
             "gain less "
             "than they show; record with BPF, or with --detail process";
    case plan_from_oom:
      return "a process was killed before it had all the memory that it wanted, so the memory is too low, "
             "and no row is sure to fit; record the build with fewer jobs";
    case plan_from_failure:
      return "the build failed or was cut short, so the plan has only the recipes that ran, and only as far "
             "as they got";
    case build_failed:
      return "the build failed, so it may not have done all its work";
    case builds_unlike:
      return word + ", so a change may not be the build's";
    case naming_rules_differ:
      return "two versions of ktrace named their rows, so a row may have moved though no work did";
    case gate_within_noise:
      return word + " may fail by chance, since times vary more than that; counts do not";
    case source_did_not_start:
      return fmt::format("it could not start: {}; {}", word, second_word);
    case source_stopped_early:
      return "it stopped early: " + word;

    case emulated_cpu:
      return fmt::format(
          "{} run's CPU is emulated, so its times prove the method and are no figure for hardware", whose);
    case loaded_host:
      return fmt::format("{} run began at a load of {:.1f}, so trust its minimums above its medians", whose,
                         static_cast<double>(warning.number(1)) / 10);
    case disk_is_tmpfs:
      return "the cases on disk ran on a tmpfs; give --dir a folder on a disk";
    case only_one_quick:
      return "only one of the two runs was --quick, whose short rounds are noisier";
    case case_failed:
      return fmt::format("a case of {} has no figure, since {}", word, second_word);
    case nothing_to_set_beside:
      return word + " has no figure for any of these cases";
    case interrupted:
      return "the run was interrupted";
  }
  return fmt::format("the recording has a warning, number {}, that this version of ktrace does not know",
                     static_cast<int>(warning.kind));
}

}  // namespace

std::string warning_text(const Warning& warning) {
  return warning.label.empty() ? sentence(warning) : warning.label + ": " + sentence(warning);
}

}  // namespace ktrace::render
