// Lays recordings out in time.
#pragma once

#include "analyze/query.h"
#include "model/timeline.h"

namespace ktrace::analyze {

// The chain and the load are those of the whole of each recording, whatever the query's filter.
std::vector<Timeline> timelines_of(const store::Recordings& recordings, const Query& query);

// Its steps. Each needs those before it.
std::vector<Link> chain_of(const Timeline& timeline);
std::vector<IdleStretch> idle_stretches_of(const Timeline& timeline);

// The part of that time in which next to no core was free, or the build queued for one.
Nanos time_at_full_load(const Timeline& timeline, Nanos start, Nanos end);

// The CPU time that the build queued for on cores that it did not fill itself: other work had them, or a CPU
// limit kept it off them.
Nanos time_denied(const Timeline& timeline);

// Adds `amount` to a series, evenly from `start` to `end`, as a share of each step.
class Spreader {
 public:
  explicit Spreader(Nanos wall);

  void add(Nanos start, Nanos end, Nanos amount);
  [[nodiscard]] std::vector<double> series() const;
  [[nodiscard]] Nanos step() const { return step_; }

 private:
  void change_rate(double place, double by);

  Nanos step_;
  std::vector<double> changes_;
};

Table chain_table(const std::vector<Timeline>& timelines, Meta meta, const Query& query);
Table idle_table(const std::vector<Timeline>& timelines, Meta meta, const Query& query);

// One sentence on both. Empty if there is nothing to say.
std::string wall_in_brief(const std::vector<Timeline>& timelines);

}  // namespace ktrace::analyze
