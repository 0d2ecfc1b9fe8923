// Divides each tool's page faults among the mappings in which it had them.
#pragma once

#include "analyze/query.h"

namespace ktrace::analyze {

struct MappingFaults {
  std::string mapping, tool;
  int64_t faults = 0;
  std::optional<double> seconds{};
  int64_t samples = 0;
};

// Of the recordings that sampled mappings. The costliest come first.
std::vector<MappingFaults> faults_by_mapping(const store::Recordings& recordings, const Query& query);

}  // namespace ktrace::analyze
