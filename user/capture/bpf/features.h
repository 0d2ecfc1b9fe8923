// Detects BPF features by trying them, and explains a refusal.
#pragma once

#include <string>

#include "base/error.h"

namespace ktrace::capture {

// The error for a stage, such as "load BPF probes", that failed with errno `number`.
Error stage_error(const std::string& stage, int number);

// These throw if the feature is missing or not permitted.
void require_kernel_types();
void try_tracepoint(const std::string& name);

// The errno with which the kernel refuses a program that reads its memory, or 0.
int try_kernel_read();

}  // namespace ktrace::capture
