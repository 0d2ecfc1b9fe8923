#include "attribute/builders/make_fragment.h"

#include <fmt/format.h>

namespace ktrace::attribute {

// MAKELEVEL distinguishes a make's own value from one that it inherited. The empty rule stops make from
// searching for a way to rebuild this file, and must not get the prerequisites that a makefile adds to every
// target. The last line hides the file from MAKEFILE_LIST.
std::string makefile_fragment(std::string_view path) {
  return fmt::format(
      "override export KTRACE_TARGET = $(if $(filter automatic,$(origin @)),$(MAKELEVEL):$@)\n"
      "{0}: .EXTRA_PREREQS :=\n"
      "{0}: ;\n"
      "MAKEFILE_LIST := $(filter-out {0},$(MAKEFILE_LIST))\n",
      path);
}

}  // namespace ktrace::attribute
