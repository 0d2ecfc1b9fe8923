#include "bench/catalog.h"

#include "base/units.h"

namespace ktrace::bench {

std::vector<Experiment> experiments(const std::string& recording) {
  return {events_experiment(),
          reflink_experiment(),
          iter_experiment(),
          sqpoll_experiment(),
          build_experiment(recording),
          pti_experiment(),
          floor_experiment(),
          fork_tax(),
          exec_tax(),
          own_usage_tax(),
          cgroup_usage_tax(),
          liveness_tax(),
          signal_tax(),
          wakeup_tax(),
          lookup_tax(),
          confined_open_tax(),
          small_copy_tax(),
          large_copy_tax(),
          ring_tax(),
          fresh_memory_tax(),
          namespace_tax(),
          close_tax(),
          thread_tax(),
          filters_experiment(),
          switch_experiment(),
          faults_experiment(),
          cache_experiment()};
}

Result& Measurements::row(std::string_view name) const {
  const auto found = std::ranges::find(results, name, &Result::name);
  if (found == results.end()) throw std::logic_error("no case is named " + std::string(name));
  return *found;
}

double Measurements::median(std::string_view name) const {
  if (const auto value = row(name).median) return *value;
  throw Error(fmt::format("it needs '{}', which was skipped", name));
}

std::string Measurements::figure(std::string_view name) const {
  const std::string& unit = row(name).unit;
  return human_number(median(name)) + (unit == "count" ? "" : unit == "%" ? unit : " " + unit);
}

std::string Measurements::ratio(std::string_view over, std::string_view under) const {
  return human_number(median(over) / median(under));
}

}  // namespace ktrace::bench
