#include "analyze/findings/contributors.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"

namespace ktrace::analyze {

void Contributors::add(std::string description, Nanos cpu, Nanos wait) {
  constexpr size_t kMaxNamed = 3;
  const auto cheaper =
      std::ranges::find_if(costliest_, [&](const auto& each) { return each.first < cpu + wait; });
  costliest_.emplace(cheaper, cpu + wait, std::move(description));
  if (costliest_.size() > kMaxNamed) costliest_.pop_back();
  ++count_;
  cpu_ += cpu;
  wait_ += wait;
}

std::string Contributors::text() const {
  std::vector<std::string> parts;
  parts.reserve(costliest_.size() + 1);
  for (const auto& [cost, description] : costliest_)
    parts.push_back(fmt::format("{}, {}", description, human_time(cost)));
  if (const int64_t rest = count_ - std::ssize(costliest_); rest > 0)
    parts.push_back("and " + human_count(rest) + " more");
  return join(parts, "; ");
}

std::string excerpt(std::string_view text) {
  constexpr size_t kWidth = 160;
  return elide(printable(text), kWidth);
}

std::string human_time(Nanos time) { return human_seconds(to_seconds(time)); }

std::string share_of(Nanos part, Nanos whole) { return human_share(to_seconds(part), to_seconds(whole)); }

}  // namespace ktrace::analyze
