#include "analyze/blame_sums.h"

#include <algorithm>
#include <optional>
#include <vector>

namespace ktrace::analyze {
namespace {

BlameSum sum_with_key(std::string_view key, const Blame::Sums& sums) {
  const size_t first = key.find('\0'), last = key.rfind('\0');
  return {key.substr(0, first), key.substr(first + 1, last - first - 1), key.substr(last + 1), sums};
}

bool selects(const BlameSelection& selection, const Blame& blame) {
  return blame.kind == selection.kind &&
         (selection.origins[0].empty() ||
          (!blame.origin.empty() && std::ranges::count(selection.origins, blame.origin) > 0));
}

}  // namespace

void BlameSums::add(const Blame& blame, const Blame::Sums& sums) {
  constexpr size_t kEntryBytes = 128;
  if (!selects(selection_, blame)) return;
  key_.clear();
  if (selection_.by_tool) key_ += blame.tool;
  key_.append(1, '\0').append(blame.name).append(1, '\0');
  if (selection_.by_origin) key_ += blame.origin;
  const auto [entry, added] = in_memory_.try_emplace(key_);
  entry->second += sums;
  if (added) bytes_ += key_.size() + kEntryBytes;
  if (bytes_ > most_bytes_) spill();
}

void BlameSums::spill() {
  if (!spilled_) {
    spilled_ = std::make_unique<store::Database>(store::Database::Temporary());
    spilled_->execute("CREATE TABLE sums(key, misses, hits, sleeps, miss_cpu, hit_cpu, slept)");
  }
  spilled_->execute("BEGIN");
  store::Statement insert(*spilled_, "INSERT INTO sums VALUES (?, ?, ?, ?, ?, ?, ?)");
  for (const auto& [key, sums] : in_memory_) {
    insert
        .bind(store::Cell::blob(key), sums.misses, sums.hits, sums.sleeps, sums.miss_cpu.count(),
              sums.hit_cpu.count(), sums.slept.count())
        .step();
  }
  spilled_->execute("COMMIT");
  in_memory_.clear();
  bytes_ = 0;
}

void BlameSums::for_each(const std::function<void(const BlameSum&)>& visit) {
  if (spilled_) {
    spill();
    return for_each_spilled(visit);
  }
  std::vector<std::pair<std::string_view, const Blame::Sums*>> entries;
  entries.reserve(in_memory_.size());
  for (const auto& [key, sums] : in_memory_) entries.emplace_back(key, &sums);
  std::ranges::sort(entries, {}, [](const auto& entry) { return entry.first; });
  for (const auto& [key, sums] : entries) visit(sum_with_key(key, *sums));
}

void BlameSums::for_each_spilled(const std::function<void(const BlameSum&)>& visit) const {
  std::string key;  // No real key is empty.
  Blame::Sums sums;
  for (store::Statement row(*spilled_, "SELECT * FROM sums ORDER BY key"); row.step();) {
    if (const std::string_view next = row.text(); next != key) {
      if (!key.empty()) visit(sum_with_key(key, sums));
      key = next;
      sums = {};
    }
    sums += {row.integer(),        row.integer(),        row.integer(),
             Nanos(row.integer()), Nanos(row.integer()), Nanos(row.integer())};
  }
  if (!key.empty()) visit(sum_with_key(key, sums));
}

}  // namespace ktrace::analyze
