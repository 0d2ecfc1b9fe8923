// What a compiler invocation's row is called, in a report and in `compare`.
#pragma once

#include "model/table.h"

namespace ktrace::analyze {

inline constexpr auto kCompileColumns =
    std::to_array<Column>({{.key = "name", .brief = true, .heading = "compile"},
                           {"kind", Unit::text, true},
                           {"output"},
                           {"compiler"},
                           {"recipe"},
                           {"dir"}});

inline Row compile_labels(const Compile& compile, const Job& job) {
  return {
      compile.name, text_or_null(compile.kind), text_or_null(compile.output), text_or_null(compile.compiler),
      job.name,     text_or_null(job.dir)};
}

}  // namespace ktrace::analyze
