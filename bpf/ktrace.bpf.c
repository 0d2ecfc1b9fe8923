// SPDX-License-Identifier: GPL-2.0-or-later
// All the probes, as one object. The loader picks those that the chosen detail needs.
#include "faults.h"
#include "lifecycle.h"
#include "samples.h"
#include "syscalls.h"
#include "windows.h"

char LICENSE[] SEC("license") = "GPL";
