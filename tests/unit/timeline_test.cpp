#include <deque>
#include <numeric>

#include "analyze/timeline/critical_path.h"
#include "analyze/timeline/load.h"
#include "analyze/timeline/rate_series.h"
#include "analyze/timeline/views.h"
#include "analyze/timeline/wall_time.h"
#include "base/text.h"
#include "catch.h"
#include "random_text.h"
#include "render/lanes.h"
#include "render/wall_time.h"

namespace ktrace {

using namespace analyze;
using namespace render;
using namespace store;

namespace {

using std::chrono::milliseconds;

// A build whose span 0 is a make. Times are in milliseconds.
class Timetable {
 public:
  explicit Timetable(int wall, const std::string& make = "make -j2") {
    timeline.run.wall = milliseconds(wall);
    timeline.command = [this](Id program) {
      return split_shell_line(commands_.at(static_cast<size_t>(program)));
    };
    add("(make)", 0, wall, make, kNoSpan);
  }

  size_t add(const std::string& name, int start, int end, const std::string& command = "",
             size_t parent = 0) {
    const Job& job =
        jobs_.emplace_back(Job{1, name, "/src", name == "(make)" ? JobKind::make : JobKind::target});
    if (parent != kNoSpan) timeline.spans[parent].holds_others = true;
    timeline.spans.push_back({&job,
                              &package_,
                              parent,
                              milliseconds(start),
                              milliseconds(end),
                              {},
                              {static_cast<Id>(commands_.size())}});
    commands_.push_back(command);
    return timeline.spans.size() - 1;
  }

  // Without the builders.
  [[nodiscard]] std::string critical_path() const {
    std::vector<std::string> words;
    for (const PathInterval& interval : critical_path_of(timeline)) {
      const Span& span = timeline.spans[interval.span];
      if (!span.holds_others) words.push_back(span.job->name + ":" + std::string(name_of(interval.after)));
    }
    return join(words, " ");
  }

  Timeline timeline;

 private:
  std::deque<Job> jobs_;
  Package package_;
  std::vector<std::string> commands_;
};

std::string wall_line_of(const std::vector<Timeline>& timelines) {
  return wall_time_line(core_use_of(timelines), summary_of(path_stages_of(timelines)));
}

}  // namespace

TEST_CASE("the critical path tells a wait for an input from a wait for a slot") {
  Timetable plan(1000);
  plan.add("a.o", 1, 300);
  plan.add("b.o", 2, 600);
  plan.add("c.o", 301, 800);
  plan.add("prog", 801, 900, "cc -o prog a.o b.o ./c.o");
  plan.add("check", 901, 999);
  CHECK(plan.critical_path() == "a.o:parent c.o:slot prog:input check:timing");
}

TEST_CASE("the critical path follows a job slot from one sub-make to another") {
  Timetable plan(1000);
  const size_t one = plan.add("(make)", 1, 700), other = plan.add("(make)", 2, 999);
  plan.add("a.o", 3, 400, "", one);
  plan.add("b.o", 4, 699, "", one);
  plan.add("c.o", 401, 998, "", other);
  CHECK(plan.critical_path() == "a.o:parent c.o:slot");
}

TEST_CASE("a build that never used its -j did not wait for a slot") {
  Timetable plan(1000, "make -j 16");
  plan.add("a", 1, 300);
  plan.add("d", 2, 900);
  plan.add("b", 301, 999);
  CHECK(plan.critical_path() == "a:parent b:timing");
}

TEST_CASE("a sub-make that its recipe long outlived is only inferred to be on the critical path") {
  Timetable plan(1000);
  plan.add("x", 5, 100, "", plan.add("(make)", 3, 101, "", plan.add("both", 1, 999)));
  CHECK(plan.critical_path() == "x:timing");
}

TEST_CASE("the critical path's time is shared while the cores are full") {
  Timetable plan(1000);
  plan.add("a", 0, 1000);
  Timeline& timeline = plan.timeline;
  timeline.run.cores = 2;
  timeline.load = {milliseconds(250), {2, 2, 1.9, 1}, {}, {}};
  timeline.critical_path = critical_path_of(timeline);
  timeline.package_run = [](const Package&) { return ""; };
  const Table table = critical_path_table({timeline}, {}, {});
  CHECK(table.row(0)[table.column("shared_s")] == Value(0.75));
}

TEST_CASE("no core is idle while the build queues for one") {
  Timetable plan(4000);
  Timeline& timeline = plan.timeline;
  timeline.run.cores = 2;
  timeline.spans[0].totals.counters.add(Counter::run_ns, 4'000'000'000);
  // Two jobs on a busy host, one job under a limit, one job unhindered, and many jobs on full cores.
  timeline.load = {milliseconds(1000), {0.5, 0.5, 1, 2}, {}, {}};
  CHECK(idle_stretches_of(timeline).at(0).start == milliseconds(0));
  CHECK(wall_line_of({timeline}) == "2 cores 50% busy");

  timeline.load.queued_threads = {1.5, 0.5, 0.02, 6};
  const std::vector<IdleStretch> idle = idle_stretches_of(timeline);
  REQUIRE(idle.size() == 1);
  CHECK(std::pair(idle[0].start, idle[0].end) ==
        std::pair<Nanos, Nanos>(milliseconds(2000), milliseconds(3000)));
  CHECK(time_at_full_load(timeline, Nanos(), timeline.run.wall) == milliseconds(3000));
  CHECK(wall_line_of({timeline}) ==
        "2 cores 50% busy, and the build queued for 25% more (a busy host, or a CPU limit)");
}

TEST_CASE("the longest wait is that of a row, over all its runs") {
  Timetable plan(1000);
  for (int start = 0; start < 700; start += 100) plan.add("(shell)", start + 20, start + 100);
  plan.add("prog", 700, 1000);
  Timeline& timeline = plan.timeline;
  timeline.run.cores = 1;
  timeline.load.step = milliseconds(1);
  timeline.spans[0].totals.counters.add(Counter::run_ns, 0);
  timeline.critical_path = critical_path_of(timeline);
  timeline.package_run = [](const Package&) { return ""; };
  CHECK(wall_line_of({timeline}).ends_with("waited longest for (shell) (560 ms)"));
  const std::string legend = legend_text(critical_path_table({timeline}, {}, {}).legend);
  CHECK(legend.find("longest for (shell) (560 ms), prog (300 ms), (make) (140 ms).") != std::string::npos);
}

TEST_CASE("the intervals of any build cover its time once") {
  RandomText random(11);
  for (int round = 0; round < 300; ++round) {
    Timetable plan(200);
    for (int start = 0; (start += static_cast<int>(random.below(30))) < 150;)
      plan.add("x", start, start + static_cast<int>(random.below(50)), "",
               random.below(plan.timeline.spans.size()));
    Nanos reached{};
    for (const PathInterval& interval : critical_path_of(plan.timeline)) {
      REQUIRE(interval.start == reached);
      REQUIRE(interval.end > interval.start);
      reached = interval.end;
    }
    REQUIRE(reached == milliseconds(200));
  }
}

TEST_CASE("spreading time over steps keeps its sum") {
  RandomText random(12);
  for (int round = 0; round < 200; ++round) {
    const size_t wall = 1 + random.below(4'000'000'000);
    RateSeries rates{Nanos(wall)};
    Nanos added{};
    for (int image = 0; image < 20; ++image) {
      const Nanos start(random.below(wall + 1)), amount(random.below(1'000'000));
      rates.add(start, start + Nanos(random.below(2) * random.below(wall)), amount);
      added += amount;
    }
    const std::vector<double> series = rates.values();
    const double sum = std::accumulate(series.begin(), series.end(), 0.0) * to_seconds(rates.step());
    REQUIRE(std::abs(sum - to_seconds(added)) < 1e-7);
  }
}

TEST_CASE("no two intervals share a lane, in whatever order they come") {
  RandomText random(13);
  Lanes lanes;
  std::vector<Nanos> ends;
  for (size_t round = 0; round < 2000; ++round) {
    const Nanos start(round * 10 + random.below(50)), end = start + Nanos(random.below(100));
    const size_t lane = lanes.take(start, end);
    ends.resize(std::max(ends.size(), lane + 1));
    REQUIRE(ends.at(lane) <= start);
    ends[lane] = end;
  }
}

}  // namespace ktrace
