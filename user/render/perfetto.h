// Writes timelines as a Perfetto trace, in its native protobuf form.
#pragma once

#include <ostream>

#include "model/timeline.h"

namespace ktrace::render {

void write_perfetto(std::ostream& out, const std::vector<Timeline>& timelines, const Meta& meta);

}  // namespace ktrace::render
