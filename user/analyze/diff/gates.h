// The limits that --fail-over sets on the rise of a build's totals.
#pragma once

#include <string>

#include "analyze/diff/build_totals.h"
#include "analyze/diff/change.h"

namespace ktrace::analyze {

// KEY=+N%. Throws if it is not.
Gate parse_gate(const std::string& text);

GateResult judge(const Gate& gate, const BuildTotals& before, const BuildTotals& after,
                 const Noise& noise = {});
// For figures that are known to be comparable.
GateResult judge(const Gate& gate, const Figures& before, const Figures& after, const Noise& noise);

}  // namespace ktrace::analyze
