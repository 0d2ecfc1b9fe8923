// The one screen that follows a build.
#pragma once

#include "render/overview.h"

namespace ktrace::render {

struct Summary {
  Overview overview;
  Table ranked;  // The table to show the top of.
  std::string file;
  bool default_file = true;  // `ktrace report` finds it unaided.
  bool sudo = false;         // The build was recorded with --sudo.
};

void write_summary(std::ostream& out, const Summary& summary, const Style& style);

}  // namespace ktrace::render
