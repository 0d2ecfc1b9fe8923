#include "record/memory_destination.h"

namespace ktrace::record {

void MemoryDestination::write(std::span<const Fact> facts, const Run& /*run*/) {
  for (const Fact& fact : facts) {
    if (const auto* image = std::get_if<Image>(&fact)) {
      (observation_.images[image->id] = *image).calls = std::vector<CallCount>();
    } else if (const auto* job = std::get_if<Job>(&fact)) {
      observation_.jobs[job->id] = *job;
    } else if (const auto* compile = std::get_if<Compile>(&fact)) {
      observation_.compiles[compile->id] = *compile;
    } else if (const auto* program = std::get_if<Program>(&fact); program && !program->argv.empty()) {
      observation_.command_hashes[program->id] = program->command_hash;
    }
  }
}

}  // namespace ktrace::record
