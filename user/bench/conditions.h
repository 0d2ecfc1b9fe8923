// The state of the host during a benchmark, which a reader needs in order to judge the figures.
#pragma once

#include "bench/context.h"
#include "model/table.h"

namespace ktrace::bench {

// Chooses the CPUs, and the folder if `dir` is empty. Throws if a `dir` that is given is not usable.
BenchSettings choose_settings(bool quick, const std::string& dir);

Conditions read_conditions(const BenchSettings& settings);

// The value of one condition, or null.
Value condition(const Conditions& conditions, std::string_view key);

// Warnings about conditions that make this run, or its comparison with `against`, misleading.
Warnings condition_warnings(const Conditions& conditions, const Conditions& against);

}  // namespace ktrace::bench
