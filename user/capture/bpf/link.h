// A program's attachment, which ends with its owner.
#pragma once

#include <bpf/libbpf.h>

#include "base/handle.h"

namespace ktrace::capture {

using Link = Handle<bpf_link, bpf_link__destroy>;

}  // namespace ktrace::capture
