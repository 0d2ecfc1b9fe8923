// The totals of two builds, and the gates on them.
#pragma once

#include "analyze/diff/change.h"
#include "analyze/diff/diff.h"

namespace ktrace::analyze {

struct Whole {
  Meta meta;
  Figures figures;
  bool finished = true;  // No recording was cut short, is still being written or lacks a segment.
};

Whole whole_of(const store::Recordings& recordings, const Query& query);

bool has_failed(const Meta& meta);

// Why the two cannot be held against each other, if they cannot. `matters` says whether a loss spoils the
// figures that are to be compared.
std::optional<Error> why_unlike(const Whole& before, const Whole& after,
                                const std::function<bool(Loss)>& matters);

// Adds both as annexes of the table, and the verdicts to the diff.
void add_totals_and_gates(Diff& diff, const Whole& before, const Whole& after, std::span<const Gate> gates);

}  // namespace ktrace::analyze
