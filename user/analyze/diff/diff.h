// What changed from one build to another, and whether that passes some gates.
#pragma once

#include "analyze/query.h"

namespace ktrace::analyze {

struct Gate {
  std::string key;
  double percent = 0;
};

// KEY=+N%. Throws if it is not.
Gate parse_gate(const std::string& text);

struct Diff {
  Table table;
  std::vector<std::string> failures;  // A sentence for each gate that failed.
  std::vector<Error> unjudged;
};

Diff diff(const store::Recordings& old_ones, const store::Recordings& new_ones, const Query& query,
          std::span<const Gate> gates);

}  // namespace ktrace::analyze
