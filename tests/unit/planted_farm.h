// Plants a host that builds packages, and records it as `ktrace live` would.
#pragma once

#include <random>

#include "analyze/views.h"
#include "planted_build.h"
#include "store/segment_names.h"

namespace ktrace {

class PlantedFarm : public PlantedBuild {
 public:
  static constexpr std::chrono::seconds kStart{1'800'000'000};  // Since 1970.

  PlantedFarm() : PlantedBuild("farm") {}

  [[nodiscard]] Nanos now() const { return kStart + run.wall; }

  ProcessKey begin_package(const std::string& name) {
    return spawn(kFirstProcess, "hammer recipes/" + name + ".toml");
  }

  void build_package(const std::string& name, Nanos cpu, int64_t opens, int wait_status = 0) {
    const ProcessKey hammer = begin_package(name), gcc = spawn(hammer, "gcc -c a.c -o a.o");
    call(gcc, "openat", opens, kLookupCpu * opens);
    work(gcc, cpu);
    count(gcc, Counter::user_tick_ns, cpu.count());
    count(gcc, Counter::system_tick_ns, Nanos(kLookupCpu * opens).count());
    exit(gcc);
    exit(hammer, wait_status);
  }

  // Several makes at once, with recipes of several lines that work, sleep, fail and outlast segments.
  void build_at_random(std::mt19937& random) {
    struct Running {
      ProcessKey hammer, make, line = 0;
      int lines = 0;
    };
    std::vector<Running> builds;
    for (int step = 0; step < 400 || !builds.empty(); ++step) {
      if (step < 400 && (builds.empty() || random() % 30 == 0)) {
        const ProcessKey hammer = begin_package("p" + std::to_string(random() % 3));
        builds.push_back({hammer, spawn(hammer, "make")});
      }
      const auto build = builds.begin() + static_cast<ptrdiff_t>(random() % builds.size());
      run.wall += std::chrono::milliseconds(random() % 40);
      if (build->line != 0) {
        call(build->line, random() % 2 == 0 ? "openat" : "read", 1 + static_cast<int64_t>(random() % 99),
             Nanos(random() % 9'999'999), static_cast<int64_t>(random() % 2));
        count(build->line, Counter::max_rss_bytes, static_cast<int64_t>(random() % 9999));
        if (random() % 3 == 0) exit(std::exchange(build->line, 0), random() % 9 == 0 ? 256 : 0);
      } else if (build->lines < 9) {
        build->line = spawn(build->make, "tool", MakeJob{false, "t" + std::to_string(build->lines++ / 2)});
      } else {
        exit(build->make);
        exit(build->hammer, random() % 4 == 0 ? 512 : 0);
        builds.erase(build);
      }
    }
  }

  // Gives the folder.
  std::string record(Nanos segment_time, record::FolderOptions folder = {}) {
    folder.path = new_path();
    record::SegmentFolder segments(folder);
    play_into(segments, {.schedule = {.calendar_start = kStart},
                         .segment_time = segment_time,
                         .rules = attribute::load_package_rules("")});
    return folder.path;
  }
};

inline std::vector<std::string> files_of(const std::string& folder) {
  std::vector<std::string> paths;
  for (const auto& entry : std::filesystem::directory_iterator(folder)) paths.push_back(entry.path());
  std::ranges::sort(paths);
  return paths;
}

inline Table report_of(const std::string& folder, const std::string& view, const store::Period& period = {}) {
  const analyze::Query query{view};
  return analyze::report(store::open_recordings({folder}, analyze::selection_for(query, period)), query);
}

}  // namespace ktrace
