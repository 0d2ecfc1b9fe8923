// The source directory that a process's cost belongs to.
//
// A compile belongs to the directory of its source. Any other process belongs to that of its recipe's target,
// or else to the one in which its builder works.
#pragma once

#include <string>

#include "store/recording.h"

namespace ktrace::analyze {

// Ask only for the first image of a compile: the others go with it, whatever their working directories are.
std::string source_dir_of(store::Recording& recording, const Image& image);

}  // namespace ktrace::analyze
