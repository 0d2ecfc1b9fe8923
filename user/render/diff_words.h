// The sentences of `ktrace diff`.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "model/diff.h"

namespace ktrace::render {

std::string_view cause_text(ChangeCause cause);
// "+450%"
std::string signed_share(double before, double after);
// "open from 280 to 1,540 (+450%), ...", for figures that both sides have.
std::string evidence_text(const Figures& before, const Figures& after, std::span<const Figure> evidence);
std::string option_of(const Gate& gate);

// `key` is that of the metric that was to be compared, if there is just one.
Error mismatch_error(const Mismatch& mismatch, std::string_view key = {});

// For a gate that failed, and for one that was not judged.
std::string gate_failure_text(const GateResult& result);
Error unjudged_gate_error(const GateResult& result);

std::string diff_legend(const Diff& diff);
Headline diff_headline(const Diff& diff);

}  // namespace ktrace::render
