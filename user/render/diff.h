// The table and the sentences of `ktrace diff`.
#pragma once

#include <string>
#include <string_view>

#include "base/error.h"
#include "model/diff.h"

namespace ktrace::render {

Table diff_table(const Diff& diff);

// For a gate that failed, and for one that was not judged.
std::string gate_failure_text(const Diff& diff, const GateResult& result);
Error unjudged_gate_error(const GateResult& result);

std::string_view cause_text(ChangeCause cause);

}  // namespace ktrace::render
