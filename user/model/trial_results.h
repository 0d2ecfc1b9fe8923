// What `ktrace try` measured. user/trial measures it, and render/trial_results.cpp words it.
#pragma once

#include <array>
#include <optional>
#include <string>
#include <vector>

#include "model/diff.h"
#include "model/table.h"

namespace ktrace::inline model {

// A mean, and half of its 95% interval. One sample gives no interval.
struct MeanWithError {
  double mean = 0;
  std::optional<double> error{};
};

enum class TrialVerdict : uint8_t { baseline, faster, slower, no_difference, failed };
inline constexpr auto kTrialVerdictNames =
    std::to_array<std::string_view>({"baseline", "faster", "slower", "no difference", "failed"});

enum class Outputs : uint8_t { same, differ, unknown };
inline constexpr auto kOutputsNames = std::to_array<std::string_view>({"same", "differ", "unknown"});

struct VariantResult {
  std::string name;
  std::string command;                  // As a shell would take it.
  std::vector<std::string> findings{};  // Those whose trials it makes.
  std::optional<double> saving_max_s{};
  int64_t runs = 0;
  std::optional<double> wall_s{}, cpu_s{};
  std::optional<MeanWithError> saving{}, cpu_saving{};
  std::optional<TrialVerdict> verdict{};  // Nothing if it was interrupted before it could be judged.
  bool decided = false;                   // More runs were not needed.
  std::optional<int64_t> peak_memory_bytes{};
  std::optional<ChangeCause> cause{};
  bool by_overlap = false;  // The cause is not less work, but more or less of it at one time.
  std::optional<Outputs> outputs{};
  // The outputs that differ from the plain command's. Of that command, those that differ from run to run.
  std::vector<std::string> differing{};
  std::string failure{};
};

struct TrialResults {
  Meta meta;                            // Of the plain command's warm-up.
  std::vector<VariantResult> variants;  // The plain command is the first.
  std::optional<int64_t> outputs{};     // How many files were compared.
  bool from_findings = false;
  bool budget_spent = false;
  std::string last_built{};  // The variant whose different outputs were left in place, if any.
};

}  // namespace ktrace::inline model
