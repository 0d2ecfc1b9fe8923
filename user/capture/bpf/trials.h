// Finds out what BPF may do here, by trying it, and says why not.
#pragma once

#include <string>

#include "base/error.h"

namespace ktrace::capture {

// What to say when the kernel refuses a stage, such as "load BPF probes".
Error stage_error(const std::string& stage, int number);

// Each of these throws if the answer is no.
void require_kernel_types();
void try_tracepoint(const std::string& name);

// The errno with which the kernel refuses a program that reads its memory, or 0.
int try_kernel_read();

}  // namespace ktrace::capture
