// A tool's faults and their time are known. Samples divide the count among its mappings, and the time goes
// with the count, weighted by what the timed faults in each mapping cost.
#include "analyze/views/mapping_faults.h"

#include <algorithm>
#include <cmath>
#include <map>

#include "analyze/graph/file_index.h"

namespace ktrace::analyze {
namespace {

constexpr std::string_view kNoSample = "(unsampled)";

struct Timed {
  double faults = 0, cpu_ns = 0;

  // The mean cost of a fault. With few timed faults, it stays near what a wider set of them cost.
  [[nodiscard]] double mean(double prior) const {
    constexpr double kPriorFaults = 8;
    return (cpu_ns + kPriorFaults * prior) / (faults + kPriorFaults);
  }
};

struct ToolFaults {
  Counters totals;
  std::map<std::string, int64_t> samples;  // By the mapping.
};

class FaultSums {
 public:
  void add(const std::shared_ptr<store::Recording>& recording, const Query& query) {
    Filter filter(query, *recording);
    recording->for_each_image(store::ImageParts::sums, [&](const Image& image) {
      if (filter.passes(image)) tools_[image.tool].totals += image.counters;
    });
    const FileIndex files(*recording);
    recording->for_each_file_use(
        [&](const StoredFileUse& use) {
          for (const auto& [tool, mapping, samples, timed, timed_cpu] : use.faults) {
            const std::string& name = files.path_of(static_cast<FileId>(mapping));
            if (samples > 0 && filter.passes(use)) tools_[tool].samples[name] += samples;
            if (timed == 0) continue;
            for (Timed* sum : {&all_, &kind_of(name), &timed_[name]}) {
              sum->faults += static_cast<double>(timed);
              sum->cpu_ns += static_cast<double>(timed_cpu.count());
            }
          }
        },
        store::FileUseParts::all);
  }

  std::vector<MappingFaults> rows() {
    std::vector<MappingFaults> rows;
    for (auto& [tool, faults] : tools_) {
      if (faults.totals[Counter::faults] > 0) add_rows(tool, faults, rows);
    }
    return rows;
  }

 private:
  Timed& kind_of(const std::string& mapping) { return mapping.starts_with('/') ? of_files_ : anonymous_; }

  double cost_in(const std::string& mapping) {
    const double overall = all_.cpu_ns > 0 ? all_.cpu_ns / all_.faults : 1;
    return timed_[mapping].mean(kind_of(mapping).mean(overall));
  }

  void add_rows(const std::string& tool, ToolFaults& faults, std::vector<MappingFaults>& rows) {
    const bool sampled = !faults.samples.empty();
    if (!sampled) faults.samples[std::string(kNoSample)] = 1;
    double all_samples = 0, all_cost = 0;
    for (const auto& [mapping, samples] : faults.samples) {
      all_samples += static_cast<double>(samples);
      all_cost += static_cast<double>(samples) * cost_in(mapping);
    }
    // Rounding the running sum keeps the rows' total exact.
    const auto count = static_cast<double>(faults.totals[Counter::faults].value_or(0));
    double samples_so_far = 0;
    int64_t faults_so_far = 0;
    for (const auto& [mapping, samples] : faults.samples) {
      samples_so_far += static_cast<double>(samples);
      const int64_t before = std::exchange(faults_so_far, std::llround(count * samples_so_far / all_samples));
      const double seconds = to_seconds(faults.totals.time(Counter::fault_ns)) *
                             static_cast<double>(samples) * cost_in(mapping) / all_cost;
      rows.push_back({mapping, tool, faults_so_far - before,
                      faults.totals[Counter::fault_ns] ? std::optional(seconds) : std::nullopt,
                      sampled ? samples : 0});
    }
  }

  std::map<std::string, ToolFaults> tools_;
  std::map<std::string, Timed> timed_;
  Timed all_, of_files_, anonymous_;
};

}  // namespace

std::vector<MappingFaults> faults_by_mapping(const store::Recordings& recordings, const Query& query) {
  FaultSums sums;
  for (const auto& recording : recordings) {
    if (recording->run().measured.has(Measure::mappings)) sums.add(recording, query);
  }
  std::vector<MappingFaults> rows = sums.rows();
  std::ranges::stable_sort(rows, std::greater(),
                           [](const MappingFaults& row) { return std::pair(row.seconds, row.faults); });
  return rows;
}

}  // namespace ktrace::analyze
