// What the user must know of a source before the build begins.
#pragma once

#include "record/choose_source.h"

namespace ktrace::record {

// What a source leaves out, and what it costs. Nothing for BPF.
std::optional<Warning> limits_of(SourceKind kind, const CaptureOptions& capture);

// These add a notice of how recipes will be named. `uprobes_refused` is as the source gave it.
void explain_names(ChosenSource& chosen, const std::string& uprobes_refused);
void explain_live_names(ChosenSource& chosen, const std::string& uprobes_refused);

}  // namespace ktrace::record
