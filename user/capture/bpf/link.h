// An owned bpf_link: destroying it detaches the program.
#pragma once

#include <bpf/libbpf.h>

#include "base/handle.h"

namespace ktrace::capture {

using Link = Handle<bpf_link, bpf_link__destroy>;

}  // namespace ktrace::capture
