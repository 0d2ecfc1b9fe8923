// Something that the reader of a report must know, as data. render/warnings.cpp has the wording.
#pragma once

#include <cstdint>
#include <string>
#include <vector>

namespace ktrace::inline model {

struct Warning {
  // Each comment lists the kind's `numbers`, and then after a semicolon its `words`. Times are nanoseconds.
  // Recordings store the kinds below 100 by number, so none of those may change or be reused.
  enum class Kind : uint8_t {
    format_1_text = 0,  // ; the sentence, since format 1 stored no more

    // Of the source, known before the build begins.
    source_fell_back = 1,        // ; the source, why the better ones would not start, the way to BPF
    connector_limits = 2,        //
    polling_limits = 3,          // milliseconds between polls
    ptrace_limits = 4,           // whether it stops at lookups, whether it uses seccomp
    named_by_fragment = 5,       // ; why uprobes were refused, if they were
    inference_needs_calls = 6,   // ; the level of detail
    live_without_bpf = 7,        //
    live_names_inferred = 8,     // whether lookups are seen; why uprobes were refused, if they were
    sudo_reset_environment = 9,  //

    // Of what the source met.
    ends_unseen = 10,           // processes
    other_users_programs = 11,  // programs
    make_not_probed = 12,       // ; the error
    fault_timing_stopped = 13,  // ; the error
    no_fault_tracepoint = 14,   //
    faults_untimed = 15,        // ; the error, its fix
    compat_calls_unseen = 16,   // tasks
    targets_cut = 17,           // lines
    no_taskstats = 18,          // ; the error, its fix
    programs_unread = 19,       // those unread, all
    cpu_unseen = 20,            // the time that polling saw, the time that the kernel charged
    stolen_time = 21,           // Unlike the others, it holds for one segment and not for those after it.
    windows_missed = 28,        // windows; the error, if there was one
    light_needs_bpf = 29,       // whether packages were to be counted; the source

    // Of attribution.
    server_client = 30,        // ; the program
    commands_cut = 31,         // commands, the limit in bytes
    directories_unknown = 32,  // programs
    peaks_unread = 33,         // programs
    still_running = 34,        // processes
    // The victim's pid and bytes, the build's bytes, the other recipes that were running; the victim's
    // program and recipe, then the largest of those others. It holds for one segment.
    oom_kill = 35,

    // Of the files that a report reads.
    unfinished = 100,       // whether it is live
    events_lost,            // events, the Loss
    segments_missing,       // segments
    last_segments_missing,  // the end of the last one found since 1970, its number
    period_divides,         // the CPU time of the processes that ran across its ends
    file_skipped,           // whether it may have held work; the error
    more_files_skipped,     // files
    thinned,             // the Tier that is needed, segments, from when all have it or 0, whether they count
    thinned_unshipped,   // segments
    unlike_recordings,   //
    queue_time_partial,  //
    unreadable,          // ; the error

    // Of a view.
    paths_unseen,       // ; the level of detail
    hits_unrecorded,    // ; the recording's path
    view_has_no_times,  //
    calls_uncounted,    // whether lookups were counted; the level of detail
    calls_estimated,    //
    cpu_unmeasured,     //
    cores_denied,       // the time queued for, the time that the cores had
    empty_period,       //
    no_rows,            // ; --recipe, --package
    recipe_unmatched,   // whether to suggest; the pattern, then the nearest names
    package_unmatched,  // The same.
    rules_unchecked,    // whether they need one wrapped build; the rules
    not_measured,       // the Measure, whether the recording is of format 1; the source, the level of detail
    path_of_live,       //
    plan_from_ptrace,   //
    plan_from_oom,      //
    plan_from_failure,  //

    // Of `diff` and `compare`.
    build_failed,          //
    builds_unlike,         // ; why
    naming_rules_differ,   //
    runs_left_out,         // runs
    runs_not_whole,        // runs; why
    gate_within_noise,     // ; the option
    source_did_not_start,  // ; the error, its fix
    source_stopped_early,  // ; the error

    // Of `bench`.
    emulated_cpu,           // whether it is the saved run's
    loaded_host,            // whether it is the saved run's, the load in tenths
    disk_is_tmpfs,          //
    only_one_quick,         //
    case_failed,            // ; the experiment, the error
    nothing_to_set_beside,  // ; the saved file
    interrupted,            //
  };

  Kind kind = Kind::format_1_text;
  std::vector<int64_t> numbers{};
  std::vector<std::string> words{};
  std::string label{};  // Says which recording, source or side it is of, where a table has several.

  // These two give 0 or "" for what is missing, since a warning may come from a file.
  [[nodiscard]] int64_t number(size_t index) const { return index < numbers.size() ? numbers[index] : 0; }
  [[nodiscard]] std::string word(size_t index) const { return index < words.size() ? words[index] : ""; }

  bool operator==(const Warning&) const = default;
};

using Warnings = std::vector<Warning>;

}  // namespace ktrace::inline model
