// The totals of two builds, and the gates on them.
#pragma once

#include "analyze/diff/change.h"
#include "analyze/diff/diff.h"

namespace ktrace {

struct Whole {
  Meta meta;
  Figures figures;
};

Whole whole_of(const Recordings& recordings, const Query& query);

bool has_failed(const Meta& meta);

// Why the two cannot be held against each other, if they cannot.
std::optional<Error> why_unlike(const Meta& before, const Meta& after);

// Adds both as annexes of the table, and the verdicts to the diff.
void add_totals_and_gates(Diff& diff, const Whole& before, const Whole& after, std::span<const Gate> gates);

}  // namespace ktrace
