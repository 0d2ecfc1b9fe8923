#include "analyze/findings/build_profile.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_set>

#include "base/path.h"
#include "base/text.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestHelper = 10ms;
// What libtool runs round a compiler, and so inside its invocation.
constexpr std::string_view kWrapperHelpers =
    "sh bash dash libtool sed grep expr cat mv rm mkdir ln ls basename dirname tr cut sort wc cmp";

class Profiler {
 public:
  explicit Profiler(std::span<const BlameSelection> selections) {
    for (const BlameSelection& selection : selections)
      profile_.blame_sums.push_back(std::make_unique<BlameSums>(selection));
  }

  void add(store::Recording& recording) {
    const Run& run = recording.run();
    profile_.wall += run.wall;
    profile_.timed |= run.measured.has(Measure::call_times);
    profile_.bare_call_ns = std::max(profile_.bare_call_ns, run.costs.bare_call);
    return_to_user_ = Nanos(static_cast<int64_t>(run.costs.return_to_user()));
    probing_jobs_.clear();
    shell_calls_.clear();
    job_lookups_.clear();
    recording.for_each_blame([&](const Blame& blame) { add(blame); });
    recording.for_each_image(store::ImageParts::all,
                             [&](const Image& image) { add(image, recording.job(image.job), run.wall); });
    for (const auto& [job, time] : job_lookups_) recipe_lookups_[{job->name, job->dir}] += time;
    for (const auto& [job, call] : shell_calls_) add(call, recording.job(job).dir, recording);
  }

  BuildProfile finish() {
    const auto most =
        std::ranges::max_element(recipe_lookups_, {}, [](const auto& each) { return each.second; });
    if (most != recipe_lookups_.end()) profile_.most_lookups = {std::string(most->first.first), most->second};
    for (auto& [key, command] : shell_commands_) profile_.shell_commands.push_back(std::move(command));
    profile_.make_cost_per_job = makes_kernel_time_ / std::max<int64_t>(makes_jobs_, 1);
    return std::move(profile_);
  }

 private:
  struct ShellCall {
    Id program = 0;
    Nanos start{}, end{}, cpu{};
  };

  void add(const Blame& blame) {
    if (blame.kind == Blame::Kind::path) return;
    if (blame.origin == kFromMake && base_name(blame.name) == "SCCS") probing_jobs_.insert(blame.job);
    for (const auto& sums : profile_.blame_sums) sums->add(blame);
  }

  void add(const Image& image, const Job& job, Nanos wall) {
    const Nanos end = image.end.value_or(wall);
    const Nanos cpu = own_cpu(image.counters);
    profile_.totals.add(image, image.start, end);
    job_lookups_[&job] += image.counters.time(Counter::lookup_ns);
    ToolUse& tool = profile_.tools[image.tool];
    tool.totals.add(image, image.start, end);
    ++tool.images;
    for (const CallCount& count : image.calls) {
      CallUse& use = tool.calls[count.call];
      use.count += count;
      use.count.cpu += return_to_user_ * count.calls;
      use.images += count.calls > 0 ? 1 : 0;
    }
    if (job.kind == JobKind::shell_call) {
      ShellCall& call =
          shell_calls_.try_emplace(image.job, ShellCall{image.program, image.start, end, {}}).first->second;
      call.end = std::max(call.end, end);
      call.cpu += cpu;
    } else if (job.kind == JobKind::make) {
      add_make(image, job);
    } else if (cpu < kLongestHelper && (image.compile == 0 || has_word(kWrapperHelpers, image.tool))) {
      ++tool.helper_runs;
      tool.helper_cpu += cpu;
    }
  }

  void add_make(const Image& image, const Job& job) {
    const Counters& counters = image.counters;
    // Its time cannot be shared out among its jobs unless they were all counted.
    if (!counters[Counter::syscalls] || counters[Counter::estimated_ns] > 0) return;
    int64_t jobs = 0;
    for (const CallCount& count : image.calls) {
      if (count.call->cause == Cause::spawn) jobs += count.calls;
    }
    makes_jobs_ += jobs;
    for (const Counter counter : {Counter::spawn_ns, Counter::io_ns, Counter::memory_ns, Counter::other_ns})
      makes_kernel_time_ += counters.time(counter);
    if (!probing_jobs_.contains(image.job)) return;
    const int64_t files = counters[Counter::stat].value_or(0) - counters[Counter::stat_failed].value_or(0);
    const Nanos lookups = counters.time(Counter::lookup_ns);
    const Nanos rest = own_cpu(counters) - lookups - counters.time(Counter::spawn_ns);
    profile_.probing_makes.push_back({job.dir, files, jobs, lookups, rest});
  }

  void add(const ShellCall& call, const std::string& dir, store::Recording& recording) {
    const auto command = recording.program(call.program);
    if (!command || command->argv.empty()) return;
    ShellCommand& known = shell_commands_[{command->command_hash, dir}];
    const bool by_shell = command->argv.size() == 3 && command->argv[1] == "-c";
    if (known.runs++ == 0) known.text = by_shell ? command->argv[2] : shell_line(command->argv);
    known.cpu += call.cpu;
    known.wait += std::max(call.end - call.start - call.cpu, Nanos());
  }

  BuildProfile profile_;
  std::map<std::pair<std::string_view, std::string_view>, Nanos> recipe_lookups_;  // By name and directory.
  std::map<std::pair<uint64_t, std::string>, ShellCommand> shell_commands_;
  Nanos makes_kernel_time_{};
  int64_t makes_jobs_ = 0;
  // Of the recording that is being read.
  Nanos return_to_user_{};
  std::unordered_set<Id> probing_jobs_;
  std::unordered_map<Id, ShellCall> shell_calls_;
  std::unordered_map<const Job*, Nanos> job_lookups_;
};

}  // namespace

CallUse ToolUse::use_of(std::string_view names) const {
  CallUse sum;
  for (const auto& [call, use] : calls) {
    if (!has_word(names, call->name)) continue;
    sum.count += use.count;
    sum.images = std::max(sum.images, use.images);
  }
  return sum;
}

BlameSums& BuildProfile::blame(const BlameSelection& selection) const {
  for (const auto& sums : blame_sums) {
    if (sums->selection() == selection) return *sums;
  }
  throw std::logic_error("a rule reads blame that it did not ask for");
}

Nanos own_cpu(const Counters& counters) {
  return std::max(counters.time(Counter::run_ns) - counters.time(Counter::overhead_ns), Nanos());
}

BuildProfile profile_of(const store::Recordings& recordings, std::span<const BlameSelection> selections) {
  Profiler profiler(selections);
  for (const auto& recording : recordings) profiler.add(*recording);
  return profiler.finish();
}

}  // namespace ktrace::analyze
