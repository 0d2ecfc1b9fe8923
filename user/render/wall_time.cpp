#include "render/wall_time.h"

#include <fmt/format.h>

#include <algorithm>

#include "base/text.h"
#include "base/units.h"
#include "model/programs.h"

namespace ktrace::render {
namespace {

std::string waits_text(const CriticalPathSummary& path, size_t most, size_t name_width) {
  std::vector<std::string> names;
  for (const auto& [recipe, length] : std::span(path.longest).first(std::min(path.longest.size(), most))) {
    names.push_back(
        fmt::format("{} ({})", elide(printable(recipe), name_width), human_seconds(to_seconds(length))));
  }
  return join(names, ", ");
}

std::string legend_of(const std::string& text) { return text; }

std::string legend_of(const CriticalPathSummary& path) {
  const std::string longest = waits_text(path, 3, SIZE_MAX);
  std::string text =
      "The build waited for these in turn" + (longest.empty() ? "" : ", and longest for " + longest) + ".";
  if (path.inferred_s > 0)
    text +=
        " " + human_share(path.inferred_s, path.length_s) + " of this order is inferred from timing alone.";
  if (path.kernel_s > 0) text += " It holds at most " + human_seconds(path.kernel_s) + " of kernel time.";
  if (path.shared_s < path.length_s / 100)
    return text + " CPU time that is saved in other recipes saves no wall time.";
  return text +
         fmt::format(
             " For {} of it the cores or the job slots seem to have been full: there, CPU time that is "
             "saved anywhere is shared among them. Elsewhere, only a saving in these recipes saves wall "
             "time.",
             human_share(path.shared_s, path.length_s));
}

std::string legend_of(const PlanSummary& plan) {
  if (plan.recipes == 0) return "No recipe of a known builder ran, so the number of jobs changes nothing.";
  const std::string memory = plan.memory_bytes ? " in " + human_bytes(*plan.memory_bytes) : "";
  std::string text = plan.best_jobs
                         ? fmt::format("Best: -j{}, the fewest jobs that come within 3% of the best time{}.",
                                       *plan.best_jobs, plan.best_fits ? " that fits" + memory : "")
                         : "None of these fits" + memory + ".";
  const bool limited = plan.recorded_jobs < kUnlimitedJobs;
  text += fmt::format(
      " This is a simulation of a build that took {} with {} on {}. With no limit on either, it would take "
      "{}.",
      human_seconds(plan.recorded_wall_s),
      limited ? counted(static_cast<int64_t>(plan.recorded_jobs), "job") : "no limit on jobs",
      counted(plan.recorded_cores, "core"), human_seconds(plan.critical_path_s));
  constexpr double kFairError = 0.1, kNoticeable = 0.05;
  if (std::abs(plan.replayed_s - plan.recorded_wall_s) >
      std::max(kFairError * plan.recorded_wall_s, kNoticeable)) {
    text += " Trust it little: for the recorded settings it gives " + human_seconds(plan.replayed_s) +
            ". The host was busy with other work, or the build has a limit that ktrace cannot see.";
  }
  if (plan.undeclared > 0) {
    text += " The prerequisites of " + counted(plan.undeclared, "recipe") +
            " are known only from files and timing, so more jobs may gain less than this.";
  }
  if (plan.guessed_edges > 0)
    text += " " + counted(plan.guessed_edges, "dependency is", "dependencies are") + " guessed.";
  return text;
}

std::string legend_of(const IdleSummary& idle) {
  if (!idle.use.busy_s) return "";
  std::string text = "The recorded processes kept the cores " +
                     human_share(*idle.use.busy_s, idle.use.capacity_s) + " busy. ";
  text += idle.any_stretch
              ? "Each row is a stretch that left some idle, and the recipe that the build was waiting for."
          : idle.filtered ? "No stretch was idle for long while the build waited for what the filter chose."
                          : "No stretch was idle for long.";
  text += " This is an estimate: each process's CPU time is spread evenly over its life.";
  if (!idle.queue_time_known)
    text += " Waiting for a CPU was not measured, so a busy host or a CPU limit looks idle too.";
  return text;
}

}  // namespace

std::string wall_time_line(const CoreUse& use, const CriticalPathSummary& path, size_t name_width) {
  if (!use.busy_s) return "";
  std::string text = (use.cores ? counted(*use.cores, "core") : "cores") + " " +
                     human_share(*use.busy_s, use.capacity_s) + " busy";
  if (use.denied_s) {
    text += ", and the build queued for " + human_share(*use.denied_s, use.capacity_s) +
            " more (a busy host, or a CPU limit)";
  }
  if (path.longest.empty()) return text;
  if (!path.unlimited_s)
    return text + "; by timing, it waited longest for " + waits_text(path, 1, name_width);
  return text + "; it waited longest for " + waits_text(path, 1, name_width) + "; critical path " +
         human_seconds(*path.unlimited_s);
}

std::string legend_text(const Legend& legend) {
  return std::visit([](const auto& held) { return legend_of(held); }, legend);
}

}  // namespace ktrace::render
