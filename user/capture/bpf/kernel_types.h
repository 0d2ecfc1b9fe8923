// Cuts the kernel's BTF down to the structs that the probes read.
//
// For each struct that a probe reads, libbpf goes through every one of the kernel's types to find it. That
// would take a third of ktrace's start-up.
#pragma once

#include <bpf/btf.h>

#include <set>
#include <string>

#include "base/handle.h"

namespace ktrace::capture {

using Btf = Handle<btf, btf__free>;
using StructNames = std::set<std::string, std::less<>>;

// Without the "___suffix" that marks another layout of the same struct.
StructNames struct_names_of(const btf* types);

// Writes a file for libbpf's `btf_custom_path`. It has the named structs and all that they embed,
// with the kernel's sizes and offsets. Types get new ids, and every pointer becomes a void pointer, so the
// probes must not ask for a type's id.
void write_types(const btf* types, const StructNames& names, const Fd& file);

}  // namespace ktrace::capture
