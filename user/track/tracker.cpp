#include "track/tracker.h"

#include <random>
#include <utility>

#include "base/path.h"
#include "base/text.h"

namespace ktrace::track {
namespace {

// The name that a person would give the program: that of the path that was run, as `ps` shows it.
std::string program_name(const Executed& executed) {
  // /proc/self/exe and /dev/fd/3 name no program.
  const bool anonymous =
      executed.path.empty() || executed.path.starts_with("/proc/") || dir_name(executed.path) == "/dev/fd";
  if (!anonymous) return std::string(base_name(executed.path));
  return executed.file_name.empty() ? std::string(kUnknownTool) : executed.file_name;
}

// Given the rest of a command, an unsalted hash would let anyone test guesses at a masked password. The
// salt is never stored.
uint64_t command_hash(const std::vector<std::string>& whole, const std::vector<std::string>& masked) {
  static const std::string salt = [] {
    std::random_device random;
    return std::to_string(random()) + std::to_string(random()) + std::to_string(random());
  }();
  const std::string_view prefix = whole == masked ? std::string_view() : salt;
  size_t bytes = prefix.size();
  for (const std::string& word : whole) bytes += word.size() + 1;
  // The words, with a NUL between each two.
  std::string text(whole.empty() ? bytes : bytes - 1, '\0');
  size_t at = prefix.copy(text.data(), prefix.size());
  for (const std::string& word : whole) at += word.copy(&text[at], word.size()) + 1;
  return hash_text(text);
}

// A JVM or a Go program keeps dozens of threads asleep, and their waits add up to many times its life. A
// process can have been held up only for the part of its life in which it was neither running nor queueing
// for a CPU. Waits for children come first, since the other threads are mostly idle for the same reason.
void limit_waits(Image& image, Nanos life) {
  Counters& counters = image.counters;
  Nanos left = std::max(life - counters.time(Counter::run_ns) - counters.time(Counter::queue_ns), Nanos());
  for (const Counter counter : {Counter::child_wait_ns, Counter::wait_ns}) {
    const Nanos waited = counters.time(counter);
    if (waited > left) {
      const double share = to_seconds(left) / to_seconds(waited);
      Nanos in_calls{}, kept{};
      for (CallCount& count : image.calls) {
        if (count.call->waits_for_child != (counter == Counter::child_wait_ns)) continue;
        in_calls += count.wait;
        kept += count.wait = std::chrono::floor<Nanos>(count.wait * share);
      }
      counters.set(counter, (kept + std::chrono::floor<Nanos>((waited - in_calls) * share)).count());
    }
    left -= counters.time(counter);
  }
}

}  // namespace

bool cut_for_storing(std::vector<std::string>& argv) {
  size_t room = kStoredArgvBytes;
  for (size_t index = 0; index < argv.size(); ++index) {
    std::string& word = argv[index];
    if (word.size() >= room) {
      word.resize(room);
      argv.resize(index + 1);
      return true;
    }
    room -= word.size() + 1;
  }
  return false;
}

bool Process::is_ended_by(const Event& event) const {
  const auto* gone = std::get_if<ThreadGone>(&event.what);
  return gone != nullptr && (threads <= 1 || gone->with_all_others);
}

Process* Tracker::find(ProcessKey key) {
  const auto found = processes_.find(key);
  return found == processes_.end() ? nullptr : &found->second;
}

Process& Tracker::start(const Event& event) {
  Process& process = processes_[event.process];
  process.image.id = ++last_image_;
  process.image.pid = event.pid;
  process.image.tool = kUnknownTool;
  process.image.start = event.time - origin_;
  return process;
}

Process* Tracker::apply(const Event& event) {
  now_ = std::max(now_, event.time - origin_);
  Process* known = find(event.process);
  Process& process = known != nullptr ? *known : start(event);
  if (const auto* forked = std::get_if<Forked>(&event.what)) {
    fork(process, *forked);
  } else if (const auto* executed = std::get_if<Executed>(&event.what)) {
    exec(process, *executed, event.time - origin_);
  } else if (const auto* moved = std::get_if<ChangedDirectory>(&event.what)) {
    process.cwd = moved->cwd;
  } else if (const auto* used = std::get_if<UsageDelta>(&event.what)) {
    process.image.counters += used->counters;
    if (process.image.calls.empty()) process.image.calls.reserve(used->calls.size());
    merge_calls(process.image.calls, used->calls);
    process.changed = true;
  } else if (std::holds_alternative<ThreadStarted>(event.what)) {
    ++process.threads;
    process.had_threads = true;
  } else if (const auto* exited = std::get_if<ThreadExited>(&event.what)) {
    // The connector gives each thread's own status, and a joined thread's 0 can come after the process's.
    if (process.wait_status.value_or(0) == 0) process.wait_status = exited->wait_status;
    ++process.exiting_threads;
    process.image.oom_killed |= exited->oom == true;
    if (process.image.tool == kUnknownTool && !exited->name.empty()) process.image.tool = exited->name;
  } else if (process.is_ended_by(event)) {
    process.image.end = std::max(event.time - origin_, process.image.start);
    process.image.wait_status = process.wait_status;
    emit_image(process, std::move(process.image));
    processes_.erase(event.process);
    return nullptr;
  } else if (std::holds_alternative<ThreadGone>(event.what)) {
    --process.threads;
    process.exiting_threads = std::max(process.exiting_threads - 1, 0);
  }
  return &process;
}

void Tracker::fork(Process& child, const Forked& forked) {
  child.image.forked = true;
  child.image.partial = child.forked_earlier = child.execed_earlier = forked.earlier;
  const Process* parent = find(forked.parent);
  if (parent == nullptr) return;
  child.image.parent = parent->image.id;
  child.image.ppid = parent->image.pid;
  child.image.program = parent->image.program;
  child.program = parent->program;
  child.image.tool = parent->image.tool;
  child.image.cwd = child.cwd = parent->cwd;
}

void Tracker::exec(Process& process, const Executed& executed, Nanos time) {
  Image& image = process.image;
  if (image.execed) {
    unread_peaks_ += image.counters[Counter::max_rss_bytes] ? 0 : 1;
    Image old = image;
    old.end = std::max(time, old.start);
    emit_image(process, std::move(old));
    process.had_threads = false;
    image.parent = std::exchange(image.id, ++last_image_);
    image.start = time;
    image.forked = image.partial = image.continued = image.replaces = process.execed_earlier = false;
    image.counters = {};
    image.calls.clear();
    image.cpu_readings.clear();
  }
  Program program{.id = ++last_program_, .argv = {}};
  image.tool = program_name(executed);
  // Masking comes first, so that a cut cannot split a secret from the name that gives it away.
  program.argv = mask_(image.tool, executed, process.cwd);
  program.command_hash = command_hash(executed.argv, program.argv);
  cut_commands_ += cut_for_storing(program.argv) || executed.argv_cut ? 1 : 0;
  image.execed = true;
  image.program = program.id;
  image.cwd = process.cwd;
  unknown_directories_ += process.cwd.empty() && !executed.argv.empty() ? 1 : 0;
  process.wait_status.reset();  // Any status so far is that of a thread which the exec killed.
  process.changed = true;
  set_program(process, std::move(program));
}

void Tracker::set_program(Process& process, Program program) {
  process.program = std::make_shared<const KeptProgram>(program);
  sink_(std::move(program));
}

void Tracker::emit_image(const Process& process, Image image) const {
  image.forked &= !process.forked_earlier;
  image.execed &= !process.execed_earlier;
  if (process.had_threads) limit_waits(image, image.end.value_or(now_) - image.start);
  sink_(std::move(image));
}

// A stretch of little work needs only its two ends. So an idle process adds no reading, and is not rewritten.
void Tracker::note_cpu_readings(Nanos now) {
  using namespace std::chrono;
  constexpr size_t kMostReadings = 1024;
  constexpr milliseconds kLittleWork(10);
  for (auto& [key, process] : processes_) {
    std::vector<CpuReading>& readings = process.image.cpu_readings;
    const CpuReading latest{floor<milliseconds>(now - origin_ - process.image.start),
                            floor<microseconds>(process.image.counters.time(Counter::run_ns))};
    const microseconds cpu_two_back = readings.size() >= 2 ? readings.end()[-2].cpu : microseconds();
    if (!readings.empty() && latest.cpu - cpu_two_back < kLittleWork) readings.pop_back();
    if (readings.size() == kMostReadings) {
      for (size_t kept = 0; kept < kMostReadings / 2; ++kept) readings[kept] = readings[2 * kept + 1];
      readings.resize(kMostReadings / 2);
    }
    readings.push_back(latest);
  }
}

void Tracker::publish_live() {
  for (auto& [key, process] : processes_) {
    if (!std::exchange(process.changed, false)) continue;
    emit_image(process, process.image);
    process.image.replaces = true;
  }
}

void Tracker::carry_over(Nanos now) {
  for (auto& [key, process] : processes_) {
    Image& image = process.image;
    image.start = now - origin_;
    image.counters = image.counters.since(image.counters);
    image.calls.clear();
    image.cpu_readings.clear();
    image.replaces = false;
    image.continued = process.forked_earlier = process.changed = true;
    process.execed_earlier = image.execed;
  }
}

void Tracker::repeat_programs() const {
  for (const auto& [key, process] : processes_) {
    if (process.program) sink_(process.program->unpacked());
  }
}

}  // namespace ktrace::track
