// What every table says of its recordings: their totals, losses and warnings.
#pragma once

#include "model/table.h"
#include "store/recording.h"

namespace ktrace::analyze {

// `run` stands for all the `files`. `label` starts each of its warnings.
void add_run(Meta& meta, const Run& run, std::span<const Run> files, const std::string& label);
Meta meta_of(const store::Recordings& recordings);

// Warns of each recording that lacks the measure. True if any has it.
bool warn_unless_measured(const store::Recordings& recordings, Measure measure, Meta& meta);

}  // namespace ktrace::analyze
