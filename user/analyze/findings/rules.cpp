#include "analyze/findings/rules.h"

#include <fmt/format.h>

#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {

void Culprits::add(std::string description, Nanos cpu, Nanos wait, double needed) {
  list_.emplace_back(cpu + wait, std::move(description));
  cpu_ += cpu;
  wait_ += wait;
  cpu_saving_ += std::chrono::duration_cast<Nanos>(cpu * (1 - needed));
  wait_saving_ += std::chrono::duration_cast<Nanos>(wait * (1 - needed));
}

std::string Culprits::text() const {
  constexpr size_t kNamed = 3;
  auto list = list_;
  std::ranges::stable_sort(list, std::greater(), [](const auto& culprit) { return culprit.first; });
  std::vector<std::string> parts;
  for (const auto& [cost, description] : std::span(list).first(std::min(kNamed, list.size())))
    parts.push_back(fmt::format("{}, {}", description, human_seconds(to_seconds(cost))));
  if (list.size() > kNamed)
    parts.push_back("and " + human_count(static_cast<int64_t>(list.size() - kNamed)) + " more");
  return join(parts, "; ");
}

std::string brief(std::string_view text) {
  constexpr size_t kWidth = 160;
  return elide(printable(text), kWidth);
}

}  // namespace ktrace::analyze
