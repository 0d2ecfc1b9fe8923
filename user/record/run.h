// Describes a run as it starts, and a wrapped command's run as it ends.
#pragma once

#include "attribute/attributor.h"
#include "model/source.h"

namespace ktrace::record {

Run describe_run(const std::vector<std::string>& command, SourceKind source, const CaptureOptions& capture,
                 attribute::Masker& masker);

// Masks a command that ktrace itself was given. The masker also learns the secrets in ktrace's environment.
std::vector<std::string> mask_own_command(const std::vector<std::string>& command, const std::string& cwd,
                                          attribute::Masker& masker);

std::string new_run_id();

// Adds what made the command fail, and what it left running. The run must have its wait status.
void add_command_outcome(Run& run, attribute::Attributor& attributor);

}  // namespace ktrace::record
