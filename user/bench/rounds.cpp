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
  Runner(const Case& subject, Site& site) : case_(subject), site_(site), samples_(subject.figures.size()) {}

  // The first round also sets things up. Work that is not timed, such as checking, may treble a round's
  // length.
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
      if (round->given.contains(aspect)) {
        samples.values.push_back(round->given.at(aspect));
      } else if (at == 0 && round->elapsed > 0ns) {
        samples.values.push_back(static_cast<double>(round->elapsed.count()) / static_cast<double>(repeats_) /
                                 static_cast<double>(round->units));
      } else {
        samples.skipped =
            round->withheld.contains(aspect) ? round->withheld.at(aspect) : "a round gave no figure";
      }
    }
  }

  // A figure has every round, or none.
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
      Round round(site_, repeats_);
      case_.run(round);
      return round;
    } catch (const Unproven& failure) {
      fail(std::string("its check failed: ") + failure.what(), true);
    } catch (const Error& error) {
      fail(error.what() + (error.fix().empty() ? "" : "; " + error.fix()), false);
    } catch (const std::exception& error) {
      fail(error.what(), false);
    }
    return std::nullopt;
  }

  // What has given a figure once can run here, so its refusal is a failure too.
  void fail(const std::string& reason, bool unproven) {
    done_ = true;
    std::ranges::fill(samples_, Samples{{}, reason, "", unproven || !samples_[0].values.empty()});
  }

  const Case& case_;
  Site& site_;
  std::vector<Samples> samples_;
  int64_t repeats_ = 1;
  bool done_ = false;
};

}  // namespace

Schedule schedule_of(const Setting& setting) { return setting.quick ? Schedule{3, 4ms} : Schedule{9, 40ms}; }

void call_floor(Round& round) {
  const pid_t parent = getppid();
  round.repeat([&] { return getppid() == parent; });
}

Measured take_rounds(const Group& group, Site& site, const Schedule& schedule) {
  const Case floor = timed("", Scale::ns, {}, call_floor);
  std::vector<Runner> runners;
  runners.reserve(group.cases.size() + 1);
  for (const Case& each : group.cases) runners.emplace_back(each, site).calibrate(schedule.length);
  runners.emplace_back(floor, site).calibrate(schedule.length / 4);
  // Each round begins one case further on, and every other one goes backwards, so no case always follows the
  // same.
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
