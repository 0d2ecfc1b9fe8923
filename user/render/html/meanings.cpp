#include "render/html/meanings.h"

#include <algorithm>
#include <array>

namespace ktrace::render {
namespace {

struct Meaning {
  std::string_view key, words;
};

constexpr auto kMeanings = std::to_array<Meaning>({
    {"kernel_s", "CPU time in the kernel: the sum of the seven causes"},
    {"kernel_error_s", "how far the sampled kernel time may be off, at 95% confidence"},
    {"system_s", "CPU time in the kernel, by the kernel's own sampling"},
    {"cpu_s", "CPU time, in the program and in the kernel"},
    {"wall_s", "time by the clock"},
    {"processes", "processes started"},
    {"stat", "calls that asked about a file by its path"},
    {"open", "calls that opened a file"},
    {"open_failed", "opens that found no file, or were refused"},
    {"lookup_s", "finding files by path"},
    {"io_s", "reading and writing"},
    {"memory_s", "mapping and unmapping memory"},
    {"fault_s", "touching a page of memory for the first time"},
    {"spawn_s", "starting processes"},
    {"exit_s", "tearing processes down"},
    {"other_s", "all other system calls"},
    {"wait_s", "time asleep in system calls, other than waiting for a child"},
    {"syscalls", "system calls"},
    {"minor_faults", "page faults that needed no disk"},
    {"max_rss_bytes",
     "the peak resident size of its largest process. Unlike the build's memory, this takes in mapped files, "
     "such as the program itself"},
    {"estimated", "its counts are estimates, marked ~"},
    {"named_by", "its name is a guess, since the builder did not say"},
    {"trigger", "the first cause of its running"},
    {"start_s", "when it started, from the start of the recording"},
    {"chain_s", "how long the build was waiting for it"},
    {"chain.after",
     "what let it start: parent, the builder that ran it; input, a dependency; order, the command before it "
     "in a script; slot, a job slot that came free; timing, only the last recipe to end"},
    {"inferred", "only timing links it to the row before"},
    {"critical.start_s", "when it would start, with unlimited jobs and cores"},
    {"path_s", "how much of the critical path it takes"},
    {"edge",
     "why it follows the row before: declared, by the build file; observed, it read that one's output; "
     "order, a script runs them in turn; guessed, from timing"},
    {"busy_cores", "the average number of cores that the build kept busy"},
    {"idle_s", "the cores that were left idle, multiplied by the time"},
    {"readers", "recipes that read it"},
    {"reader_cpu_s", "their CPU time, which a change to it would cost again"},
    {"writer", "the recipe that wrote it"},
    {"guessed_recipes", "recipes for which that cause is a guess"},
    {"first_recipe", "the first recipe that it caused to run"},
    {"misses", "lookups that found nothing"},
    {"hits", "lookups that found a file"},
    {"status", "same means within noise"},
    {"cause", "what accounts for most of the change"},
    {"fits", "its peak is within the memory that the build could use"},
    {"best", "the fewest jobs that fit, and come within 3% of the best time"},
});

}  // namespace

std::string_view meaning_of(std::string_view key) {
  const auto* found = std::ranges::find(kMeanings, key, &Meaning::key);
  return found != kMeanings.end() ? found->words : "";
}

Json meanings_json() {
  Json all = Json::object();
  for (const auto& [key, words] : kMeanings) all[std::string(key)] = words;
  return all;
}

}  // namespace ktrace::render
