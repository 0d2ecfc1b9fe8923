// What a report is asked for, and the work that passes it.
#pragma once

#include <set>
#include <string>

#include "model/table.h"
#include "store/recording.h"

namespace ktrace::analyze {

struct Query {
  std::string view = "recipe";
  std::string recipe{};   // A glob; empty for all.
  std::string package{};  // A glob, or a `package_run`; empty for all.
  std::optional<std::string>
      dir{};                      // If given, `recipe` is no glob, but the name of one row in this directory.
  std::string sort{};             // A column's key or heading; empty for the view's own choice.
  bool suggest = true;            // The warning of a filter that matches nothing names the nearest matches.
  std::optional<size_t> depth{};  // Of the view `tree`.
  bool for_people = false;  // Only the main columns will be shown, so the others need not be worked out.
  std::set<std::string> left_out_runs{};  // Each is a `package_run`.

  [[nodiscard]] bool is_filtered() const {
    return !recipe.empty() || !package.empty() || !left_out_runs.empty();
  }
};

// Answers whether work passes --recipe and --package. A pattern may also spell a target with its directory.
class Filter {
 public:
  Filter(const Query& query, const store::Recording& recording) : query_(query), recording_(recording) {}

  // For an image or a blame.
  bool passes(const auto& work) { return job_passes(work.job) && package_passes(work.package); }
  [[nodiscard]] bool recipe_passes(const Job& job) const;
  bool package_passes(Id package);

 private:
  bool job_passes(Id job_id);

  const Query& query_;
  const store::Recording& recording_;
  std::unordered_map<Id, bool> jobs_, packages_;
};

}  // namespace ktrace::analyze
