#include "analyze/findings/build_profile.h"

#include <algorithm>
#include <stdexcept>
#include <unordered_set>

#include "analyze/findings/culprits.h"
#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::analyze {
namespace {

using namespace std::chrono_literals;

constexpr auto kLongestHelper = 10ms;
constexpr auto kShortestWait = 5ms;

bool is_always_make(std::string_view word) {
  const bool letters = word.starts_with('-') && word.find_first_not_of("-bBdeikLnpqrRsStw") > word.find('B');
  return letters || word == "--always-make";
}

bool is_cache_option(std::string_view word) {
  return word == "-C" || word == "--config-cache" ||
         (word.starts_with("--cache-file") && !word.ends_with("/dev/null"));
}

void set_command(BuildProfile& profile, const std::vector<std::string>& words) {
  auto program = words.begin();
  if (!words.empty() && has_word("env nice ionice chrt taskset timeout time nohup", base_name(words[0]))) {
    program = std::ranges::find_if(words, [](const std::string& word) {
      const std::string_view name = base_name(word);
      return word.find('=') == word.npos &&
             (checks_files(name) || has_word("cmake meson configure --", name));
    });
    if (program == words.end() || *program == "--") program = words.begin();
  }
  profile.launcher.assign(words.begin(), program);
  profile.command.assign(program, words.end());
}

// Adds one recording to a profile.
class Profiler {
 public:
  Profiler(BuildProfile& profile, store::Recording& recording, const Query& query)
      : profile_(profile),
        recording_(recording),
        filtered_(query.is_filtered()),
        filter_(query, recording),
        culprits_(recording),
        invocations_(recording, profile.invocations) {}

  void add_all() {
    const Run& run = recording_.run();
    profile_.bare_call_ns = std::max(profile_.bare_call_ns, run.costs.bare_call);
    recording_.for_each_blame([&](const Blame& blame) {
      if (filter_.passes(blame)) add(blame);
    });
    Totals chosen;
    std::unordered_set<Id> chosen_jobs;
    recording_.for_each_image(store::ImageParts::all, [&](const Image& image) {
      if (!filter_.passes(image)) return;
      add(image);
      if (!filtered_) return;
      chosen.add(image, image.start, image.end.value_or(run.wall));
      chosen_jobs.insert(image.job);
    });
    profile_.wall += filtered_ ? chosen.wall : run.wall;
    for (const store::JobLink& link : recording_.job_links()) {
      if (filtered_ && !chosen_jobs.contains(link.id)) continue;
      const Job& job = recording_.jobs()[link.place];
      if (const auto builder = builders_.find(link.parent); builder != builders_.end())
        ++builder->second.jobs;
      if (job.name.starts_with("checking ") && job.kind == JobKind::step)
        ++profile_.configures[job.dir].checks;
    }
    for (const auto& [id, builder] : builders_) profile_.builders.push_back(builder);
  }

  struct ShellCall {
    Id program = 0;
    Nanos start{}, end{};
    Usage usage{};
  };

  [[nodiscard]] const std::map<Id, ShellCall>& shell_calls() const { return shell_calls_; }
  [[nodiscard]] const std::unordered_map<const Job*, Nanos>& job_lookups() const { return job_lookups_; }

 private:
  void add(const Blame& blame) {
    if (blame.kind == Blame::Kind::path) return;
    if (blame.origin == kFromMake && base_name(blame.name) == "SCCS") probing_jobs_.insert(blame.job);
    for (const auto& sums : profile_.blame_sums) sums->add(blame);
  }

  void add(const Image& image) {
    const Job& job = recording_.job(image.job);
    const Nanos end = image.end.value_or(recording_.run().wall);
    const Culprit culprit = culprits_.of(image);
    profile_.totals.add(image, image.start, end);
    job_lookups_[&job] += image.counters.time(Counter::lookup_ns);
    std::optional<Image> after_exec;
    if (image.counters[Counter::before_exec_ns]) add_to_parent(after_exec.emplace(image), job);
    const Image& own = after_exec ? *after_exec : image;
    ToolUse& tool = profile_.tools[culprit.name];
    if (tool.images++ == 0) tool.recorded_as = image.tool;
    add_to(tool, own, job);
    if (culprit.under_bash) tool.under_bash.add(own);
    const Invocation* invocation = invocations_.add(image, culprit.name);
    if (job.builder == "configure") {
      add_configure(image, job, end);
    } else if (job.kind == JobKind::shell_call) {
      ShellCall& call =
          shell_calls_.try_emplace(image.job, ShellCall{image.program, image.start, end}).first->second;
      call.end = std::max(call.end, end);
      call.usage.add(image);
      if (invocation == nullptr) tool.in_shell_calls.add(own);
    } else if (job.is_builder()) {
      return add_builder(image, job);
    } else if (invocation == nullptr || (!invocation->libtool && is_script_helper(image.tool))) {
      tool.other_work.add(own);
      if (own_cpu(own.counters) < kLongestHelper) tool.helpers.add(own);
    }
    if (profile_.graph != nullptr) note_wait(image, culprit.name);
  }

  void add_to_parent(Image& image, const Job& job) {
    const auto before = take_work_before_exec(image);
    if (!before) return;
    ToolUse& parent = profile_.tools[culprits_.of(recording_.image(image.parent)).name];
    parent.before_exec += own_cpu(before->counters);
    if (parent.other_work.cpu > Nanos()) parent.other_work.add(*before);
    add_to(parent, *before, job);
  }

  void add_to(ToolUse& tool, const Image& image, const Job& job) const {
    const Nanos return_to_user(static_cast<int64_t>(recording_.run().costs.return_to_user()));
    tool.totals.add(image, image.start, image.start);
    for (const CallCount& count : image.calls) {
      CallUse& use = tool.calls[count.call];
      use.count += count;
      use.count.cpu += return_to_user * count.calls;
      use.images += count.calls > 0 ? 1 : 0;
    }
    if (const Nanos cpu = own_cpu(image.counters); cpu >= tool.longest) {
      tool.longest = cpu;
      tool.job = &job;
    }
  }

  bool has_argument(const Image& image, bool (*test)(std::string_view)) {
    const auto program = image.execed ? recording_.program(image.program) : std::nullopt;
    return program && std::ranges::any_of(program->argv, test);
  }

  void add_builder(const Image& image, const Job& job) {
    BuilderUse& builder = builders_[image.job];
    builder.job = &job;
    builder.counters += image.counters;
    builder.builtin_rules = probing_jobs_.contains(image.job);
    if (job.kind == JobKind::make && profile_.graph != nullptr)
      profile_.remakes_all |= has_argument(image, is_always_make);
  }

  void add_configure(const Image& image, const Job& job, Nanos end) {
    ConfigureUse& configure = profile_.configures[job.dir];
    configure.usage.add(image);
    if (job.name.starts_with("checking ")) configure.checking += own_cpu(image.counters);
    if (!job.is_builder() || end <= configure_ends_[job.dir]) return;
    configure.wall += end - std::max(image.start, configure_ends_[job.dir]);
    configure_ends_[job.dir] = end;
    configure.cached |= has_argument(image, is_cache_option);
  }

  // The reader of a pipe waits for as long as its writer does, but is not the cause.
  void note_wait(const Image& image, const std::string& tool) {
    for (const CallCount& count : image.calls) {
      if (count.wait < kShortestWait || count.call->waits_for_child) continue;
      const Nanos time =
          has_word("read poll ppoll select pselect6", count.call->name) ? count.wait / 2 : count.wait;
      LongestWait& longest = profile_.waits[profile_.graph->node_of(image.job)];
      if (time > longest.time) longest = {tool, count.call, time};
    }
  }

  BuildProfile& profile_;
  store::Recording& recording_;
  bool filtered_;
  Filter filter_;
  Culprits culprits_;
  InvocationSums invocations_;
  std::unordered_set<Id> probing_jobs_;
  std::map<Id, BuilderUse> builders_;
  std::map<Id, ShellCall> shell_calls_;
  std::map<std::string, Nanos> configure_ends_;
  std::unordered_map<const Job*, Nanos> job_lookups_;
};

void add_shell_calls(std::map<uint64_t, ShellCommand>& commands, const Profiler& profiler,
                     store::Recording& recording) {
  std::set<std::pair<uint64_t, Id>> makes;
  for (const auto& [job, call] : profiler.shell_calls()) {
    const auto command = recording.program(call.program);
    const store::JobLink* link = recording.job_link(job);
    if (!command || command->argv.empty() || link == nullptr) continue;
    ShellCommand& known = commands[command->command_hash];
    const bool by_shell = command->argv.size() == 3 && command->argv[1] == "-c";
    if (known.text.empty()) known.text = by_shell ? command->argv[2] : shell_line(command->argv);
    known.usage += {1, call.usage.cpu, call.usage.ceiling};
    known.wait += std::max(call.end - call.start - call.usage.ceiling, Nanos());
    const bool has_tree = recording.run().measured.has(Measure::job_tree);
    known.makes += makes.emplace(command->command_hash, has_tree ? link->parent : link->place).second ? 1 : 0;
  }
}

Nanos make_cost_per_job(const std::vector<BuilderUse>& builders) {
  Nanos time{};
  int64_t jobs = 0;
  for (const BuilderUse& make : builders) {
    if (make.job->kind != JobKind::make) continue;
    jobs += make.jobs;
    for (const Counter counter : {Counter::spawn_ns, Counter::io_ns, Counter::memory_ns, Counter::other_ns})
      time += make.counters.time(counter);
  }
  return jobs > 0 ? time / jobs : Nanos();
}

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

Nanos BuildProfile::ceiling_of_builders() const {
  Nanos time{};
  for (const BuilderUse& builder : builders) time += builder.counters.time(Counter::run_ns);
  return time;
}

BlameSums& BuildProfile::blame(const BlameSelection& selection) const {
  for (const auto& sums : blame_sums) {
    if (sums->selection() == selection) return *sums;
  }
  throw std::logic_error("a rule reads blame that it did not ask for");
}

BuildProfile profile_of(const store::Recordings& recordings, const Query& query,
                        std::span<const BlameSelection> selections, const Graph* graph) {
  BuildProfile profile;
  profile.graph = graph;
  if (recordings.size() == 1 && !recordings[0]->run().is_live())
    set_command(profile, recordings[0]->run().command);
  for (const BlameSelection& selection : selections)
    profile.blame_sums.push_back(std::make_unique<BlameSums>(selection));
  std::map<std::pair<std::string_view, std::string_view>, Nanos> recipe_lookups;  // By name and directory.
  std::map<uint64_t, ShellCommand> shell_commands;
  for (const auto& recording : recordings) {
    Profiler profiler(profile, *recording, query);
    profiler.add_all();
    for (const auto& [job, time] : profiler.job_lookups()) recipe_lookups[{job->name, job->dir}] += time;
    add_shell_calls(shell_commands, profiler, *recording);
  }
  const auto most =
      std::ranges::max_element(recipe_lookups, {}, [](const auto& each) { return each.second; });
  if (most != recipe_lookups.end()) profile.most_lookups = {std::string(most->first.first), most->second};
  for (auto& [hash, command] : shell_commands) profile.shell_commands.push_back(std::move(command));
  profile.make_cost_per_job = make_cost_per_job(profile.builders);
  profile.mappings = faults_by_mapping(recordings, query);
  return profile;
}

}  // namespace ktrace::analyze
