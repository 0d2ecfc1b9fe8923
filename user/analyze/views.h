// The views of `ktrace report`.
#pragma once

#include "analyze/query.h"

namespace ktrace::analyze {

struct View {
  std::string_view name;
  Table (*tabulate)(const store::Recordings&, const Query&);
};

std::span<const View> views();
// All but the two of wall time, whose rows differ with each run.
std::span<const View> views_of_cost();

Table report(const store::Recordings& recordings, const Query& query);

Table by_recipe(const store::Recordings& recordings, const Query& query);
Table by_package(const store::Recordings& recordings, const Query& query);
Table by_compile(const store::Recordings& recordings, const Query& query);
Table by_tool(const store::Recordings& recordings, const Query& query);
Table by_process(const store::Recordings& recordings, const Query& query);
Table by_syscall(const store::Recordings& recordings, const Query& query);
Table by_dir(const store::Recordings& recordings, const Query& query);
Table by_path(const store::Recordings& recordings, const Query& query);
Table by_chain(const store::Recordings& recordings, const Query& query);
Table by_idle(const store::Recordings& recordings, const Query& query);

}  // namespace ktrace::analyze
