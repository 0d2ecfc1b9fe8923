// The views of `ktrace report`.
#pragma once

#include "analyze/query.h"

namespace ktrace {

struct View {
  std::string_view name;
  Table (*tabulate)(const Recordings&, const Query&);
};

std::span<const View> views();
// All but the two of wall time, whose rows differ with each run.
std::span<const View> views_of_cost();

Table report(const Recordings& recordings, const Query& query);

Table by_recipe(const Recordings& recordings, const Query& query);
Table by_package(const Recordings& recordings, const Query& query);
Table by_compile(const Recordings& recordings, const Query& query);
Table by_tool(const Recordings& recordings, const Query& query);
Table by_process(const Recordings& recordings, const Query& query);
Table by_syscall(const Recordings& recordings, const Query& query);
Table by_dir(const Recordings& recordings, const Query& query);
Table by_path(const Recordings& recordings, const Query& query);
Table by_chain(const Recordings& recordings, const Query& query);
Table by_idle(const Recordings& recordings, const Query& query);

}  // namespace ktrace
