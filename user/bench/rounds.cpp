#include "bench/rounds.h"

#include <unistd.h>

#include <cereal/archives/binary.hpp>
#include <cereal/types/string.hpp>
#include <cereal/types/vector.hpp>
#include <sstream>

namespace ktrace::bench {

template <typename Archive>
void serialize(Archive& archive, Samples& samples) {
  auto& [values, skipped, note, failed] = samples;
  archive(values, skipped, note, failed);
}

namespace {

using namespace std::chrono_literals;

class Runner {
 public:
  Runner(const Case& subject, BenchContext& context)
      : case_(subject), context_(context), samples_(subject.figures.size()) {}

  // Finds how many repeats make a round last `length`. The first round is ignored, since it builds the
  // fixtures. Untimed work, such as checking, may make a round up to three times as long.
  void calibrate(Nanos length) {
    if (!case_.calibrated) return;
    for (bool first = true;; first = false) {
      const Nanos start = monotonic_now();
      const auto round = attempt();
      if (!round || round->elapsed >= length) return;
      if (first) continue;
      const double growth =
          to_seconds(length) / to_seconds(std::max({round->elapsed, (monotonic_now() - start) / 3, 1ns}));
      repeats_ =
          std::max<int64_t>(1, static_cast<int64_t>(static_cast<double>(repeats_) * std::min(growth, 20.0)));
      if (growth < 20) return;
    }
  }

  void take() {
    const auto round = attempt();
    if (!round) return;
    done_ = round->last;
    samples_[0].note = round->note;
    for (size_t at = 0; at < samples_.size(); ++at) {
      const std::string& aspect = case_.figures[at].aspect;
      Samples& samples = samples_[at];
      if (round->values.contains(aspect)) {
        samples.values.push_back(round->values.at(aspect));
      } else if (at == 0 && round->elapsed > 0ns) {
        samples.values.push_back(static_cast<double>(round->elapsed.count()) / static_cast<double>(repeats_) /
                                 static_cast<double>(round->units));
      } else {
        samples.skipped =
            round->skip_reasons.contains(aspect) ? round->skip_reasons.at(aspect) : "a round gave no figure";
      }
    }
  }

  // A figure that was skipped in any round keeps no values.
  std::vector<Samples> finish() {
    for (Samples& samples : samples_) {
      if (!samples.skipped.empty()) samples.values.clear();
    }
    return samples_;
  }

 private:
  std::optional<Round> attempt() {
    if (done_) return std::nullopt;
    try {
      Round round(context_, repeats_);
      case_.run(round);
      return round;
    } catch (const CheckFailed& failure) {
      fail(std::string("its check failed: ") + failure.what(), true);
    } catch (const Error& error) {
      fail(error.what() + (error.fix().empty() ? "" : "; " + error.fix()), false);
    } catch (const std::exception& error) {
      fail(error.what(), false);
    }
    return std::nullopt;
  }

  // A case that has already produced a value can run here, so any later error counts as a failure.
  void fail(const std::string& reason, bool check_failed) {
    done_ = true;
    std::ranges::fill(samples_, Samples{{}, reason, "", check_failed || !samples_[0].values.empty()});
  }

  const Case& case_;
  BenchContext& context_;
  std::vector<Samples> samples_;
  int64_t repeats_ = 1;
  bool done_ = false;
};

}  // namespace

Schedule schedule_of(const BenchSettings& settings) {
  return settings.quick ? Schedule{3, 4ms} : Schedule{9, 40ms};
}

void call_floor(Round& round) {
  const pid_t parent = getppid();
  round.repeat([&] { return getppid() == parent; });
}

Measured take_rounds(const Group& group, BenchContext& context, const Schedule& schedule) {
  const Case floor = timed("", Scale::ns, {}, call_floor);
  std::vector<Runner> runners;
  runners.reserve(group.cases.size() + 1);
  for (const Case& each : group.cases) runners.emplace_back(each, context).calibrate(schedule.length);
  runners.emplace_back(floor, context).calibrate(schedule.length / 4);
  // Each round begins one case further on, and every other one goes backwards, so that no case always follows
  // the same one.
  const size_t count = runners.size();
  for (int round = 0; round < schedule.rounds; ++round) {
    for (size_t turn = 0; turn < count; ++turn)
      runners[(static_cast<size_t>(round) + (round % 2 == 0 ? turn : count - turn)) % count].take();
  }
  Measured measured{{}, runners.back().finish()[0].values};
  runners.pop_back();
  for (Runner& runner : runners) std::ranges::move(runner.finish(), std::back_inserter(measured.figures));
  return measured;
}

std::string pack(const Measured& measured) {
  std::ostringstream bytes;
  cereal::BinaryOutputArchive{bytes}(measured.figures, measured.floor);
  return bytes.str();
}

Measured unpack(const std::string& bytes) {
  Measured measured;
  std::istringstream stream(bytes);
  cereal::BinaryInputArchive{stream}(measured.figures, measured.floor);
  return measured;
}

}  // namespace ktrace::bench
