// What a compiler invocation's row is called, in a report and in `compare`.
#pragma once

#include "analyze/views/cost_rows.h"

namespace ktrace::analyze {

inline constexpr auto kCompileColumns =
    std::to_array<CostColumn>({{{.key = "name", .brief = true, .heading = "compile"}, &RowName::name},
                               {{"kind", Unit::text, true}, &RowName::kind},
                               {{"output"}, &RowName::output},
                               {{"compiler"}},
                               {{"recipe"}, &RowName::recipe},
                               {{"dir"}, &RowName::dir}});

inline RowLabels compile_labels(const Compile& compile, const Job& job) {
  return {{compile.name, compile.kind, compile.output, job.name, job.dir}, {text_or_null(compile.compiler)}};
}

}  // namespace ktrace::analyze
