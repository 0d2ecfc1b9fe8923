// The table of `ktrace diff`.
#pragma once

#include "model/diff.h"

namespace ktrace::render {

Table diff_table(const Diff& diff);

}  // namespace ktrace::render
