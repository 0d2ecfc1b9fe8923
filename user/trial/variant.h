// The commands that `ktrace try` compares.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "model/findings.h"

namespace ktrace::trial {

struct Variant {
  std::string name;
  std::vector<std::string> variables;  // NAME=value, on top of ktrace's own environment.
  std::vector<std::string> argv;
  std::string line;  // The same, as a shell would take it.
  // For one that findings have suggested:
  Trial trial{};
  std::vector<std::string> findings{};
  std::optional<double> saving_max_s{};
};

Variant plain_variant(const std::vector<std::string>& command);

// Throws unless `variable` is NAME=value.
Variant variant_with_variable(const std::vector<std::string>& command, const std::string& variable);

// A shell runs the line only if it needs one, since a shell's start would count against it.
Variant variant_of_line(const std::string& line);

std::vector<Variant> variants_of_findings(const std::vector<std::string>& command, const Findings& findings);

// Makes the changes of several of those at once.
Variant combined_variant(const std::vector<std::string>& command, const std::vector<const Variant*>& parts);

}  // namespace ktrace::trial
