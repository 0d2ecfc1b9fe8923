// The few lines on a whole build with which both the summary and the page begin. They are printable.
#pragma once

#include "model/overview.h"
#include "render/grid.h"

namespace ktrace::render {

// "exited 1", "died of SIGKILL".
std::string how_it_ended(std::optional<int> wait_status);
std::string headline(const Run& run);

// What failed, how and where; and its command, which alone is not yet printable. Nothing if the build did not
// fail.
struct FailureText {
  std::string what, command;
};
std::optional<FailureText> failure_text(const Meta& meta);

// One of the build's totals, with its unit.
std::string total_text(const Overview& overview, MetricId metric);

struct OverviewLine {
  std::string_view label;
  std::string text;
};
// The names of recipes are cut to `name_width`.
std::vector<OverviewLine> lines_of(const Overview& overview, size_t name_width);

// Whether anything was lost, and what the probes cost.
std::string state_of(const Meta& meta);

}  // namespace ktrace::render
