// Adds up lookups by name, in bounded memory. A build can search millions of distinct directories, so past
// the bound the sums go to a temporary SQLite database, which sorts them on disk.
#pragma once

#include <functional>
#include <memory>
#include <string>
#include <unordered_map>

#include "model/facts.h"
#include "store/sqlite.h"

namespace ktrace::analyze {

// Which blame to add up, and what keeps two sums of one name apart.
struct BlameSelection {
  Blame::Kind kind = Blame::Kind::dir;
  std::array<std::string_view, 2> origins{};  // None for all.
  bool by_tool = false, by_origin = false;

  bool operator==(const BlameSelection&) const = default;
};

// `tool` and `origin` are empty unless the selection keeps them apart.
struct BlameSum {
  std::string_view tool, name, origin;
  Blame::Sums sums;
};

class BlameSums {
 public:
  static constexpr size_t kUsualBound = 16 << 20;

  explicit BlameSums(const BlameSelection& selection, size_t most_bytes = kUsualBound)
      : selection_(selection), most_bytes_(most_bytes) {}

  [[nodiscard]] const BlameSelection& selection() const { return selection_; }

  // Blame that is not selected is ignored. The second form adds `sums` in place of the blame's own.
  void add(const Blame& blame) { add(blame, blame.sums); }
  void add(const Blame& blame, const Blame::Sums& sums);

  // In order of tool, name and origin. The text of a sum lasts only for its call.
  void for_each(const std::function<void(const BlameSum&)>& visit);

 private:
  void spill();
  void for_each_spilled(const std::function<void(const BlameSum&)>& visit) const;

  BlameSelection selection_;
  size_t most_bytes_, bytes_ = 0;
  std::string key_;  // The tool, the name and the origin, separated by NULs.
  std::unordered_map<std::string, Blame::Sums> in_memory_;
  std::unique_ptr<store::Database> spilled_;  // A key has a row for each spill that held it.
};

}  // namespace ktrace::analyze
