#include <array>

#include "cli/manual.h"

namespace ktrace::cli {

std::span<const Example> examples() {
  constexpr bool kHeadline = true;
  static constexpr auto kExamples = std::to_array<Example>({
      {"record", "ktrace --sudo -- make -j8", "Record a build, and summarise it", kHeadline},
      {"record", "ktrace -- make -j8", "The same with no privilege: counts, but no seconds by cause",
       kHeadline},
      {"record", "ktrace --sudo --detail sampled -o main.db -- make", "Seconds by cause at the least cost"},
      {"report", "ktrace report --by compile", "One row for each compiler invocation", kHeadline},
      {"report", "ktrace report --by syscall --recipe '*.o' --format json", "The calls of some recipes"},
      {"report", "ktrace report -o build.html", "All of it on one page", kHeadline},
      {"report", "ktrace report /var/lib/ktrace --by package --since 12h", "Last night on a farm host"},
      {"report", "ktrace report /var/lib/ktrace -o farm.html", "Each package's runs over time"},
      {"report", "ktrace report --by trigger", "What made an incremental build do its work"},
      {"why", "ktrace why '*.o'", "Why a recipe ran, and what it waited for", kHeadline},
      {"plan", "ktrace plan", "Which -j is best here", kHeadline},
      {"plan", "ktrace plan --cores 32 --memory 16G", "The same build on another host"},
      {"findings", "ktrace findings", "What is worth fixing, in seconds", kHeadline},
      {"try", "ktrace try --prepare 'make clean' -- make",
       "What each fix really saves, and the line to paste", kHeadline},
      {"try", "ktrace try --prepare 'make clean' --env LC_ALL=C --with 'make -j8' -- make -j4",
       "Two ideas of your own"},
      {"diff", "ktrace diff", "Which recipes changed between the last two runs here, and why", kHeadline},
      {"diff", "ktrace diff -o diff.html", "The same as a page"},
      {"diff", "ktrace diff main.db head.db --fail-over open=+10%", "A gate for CI"},
      {"diff", "sudo ktrace diff /var/lib/ktrace --split yesterday",
       "Which packages got slower since then, and why"},
      {"diff", "sudo ktrace diff /var/lib/ktrace --package zlib", "The last two runs of one package"},
      {"runs", "ktrace runs", "The recordings that were made in this directory"},
      {"live", "ktrace live -o /var/lib/ktrace", "Record every build on this host, as root", kHeadline},
      {"live", "ktrace live -o /var/lib/ktrace --detail light", "Always on, with estimated counts"},
      {"live", "ktrace live -o night --uid nobody --duration 8h", "One user's builds, for a night"},
      {"top", "ktrace top /var/lib/ktrace", "Watch what a live recorder sees"},
      {"export", "ktrace export -o build.pftrace", "A trace for Perfetto"},
      {"export", "ktrace export /var/lib/ktrace --format jsonl", "Rows for a database"},
      {"compare", "ktrace compare --poll-ms 10 -- make", "What each way of watching sees and costs, as root"},
      {"bench", "ktrace bench --quick", "What this kernel charges for fork, stat, faults and more",
       kHeadline},
      {"bench", "ktrace bench floor T1 --format json -o before.json", "Save two results, for --against"},
      {"doctor", "ktrace doctor", "What works on this host, and how to fix the rest", kHeadline},
      {"generate", "ktrace generate bash", "Completions, for a ktrace that was copied and not installed"},
  });
  return kExamples;
}

}  // namespace ktrace::cli
