// The state of the host, which a reader needs beside each figure.
#pragma once

#include "bench/site.h"
#include "model/table.h"

namespace ktrace::bench {

// Chooses the CPUs, and the folder if `dir` is empty. Throws if a `dir` that is given will not do.
Setting setting_for(bool quick, const std::string& dir);

Conditions read_conditions(const Setting& setting);

// Null if there is none.
Value condition(const Conditions& conditions, std::string_view key);

// What a reader would otherwise take amiss.
Warnings cautions(const Conditions& conditions, const Conditions& against);

}  // namespace ktrace::bench
