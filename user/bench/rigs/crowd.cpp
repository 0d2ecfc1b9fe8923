#include "bench/rigs/crowd.h"

#include <fcntl.h>
#include <sched.h>
#include <sys/prctl.h>

#include <atomic>
#include <charconv>
#include <thread>

#include "base/cgroups.h"
#include "base/files.h"
#include "base/text.h"
#include "bench/keeper.h"
#include "capture/procfs/stat.h"

namespace ktrace::bench {
namespace {

constexpr size_t kStackBytes = 32 * kKiB;
constexpr size_t kAwakeAtOnce = 4;
constexpr size_t kBytesEach = 48 * kKiB;  // Mostly the kernel's.

struct Total {
  std::string_view controller;
  const char *file, *file_in_v1;
};

constexpr std::array<Total, 3> kTotals = {{{kCgroupV2, "cpu.stat", ""},
                                           {"memory", "memory.current", "memory.usage_in_bytes"},
                                           {"pids", "pids.current", "pids.current"}}};

struct Roll {
  pid_t parent = getpid();
  std::atomic<size_t> answered = 0;
};

// Each takes its own name, so that no reader can pass one off as another.
int sleep_in_crowd(void* argument) {
  auto& roll = *static_cast<Roll*>(argument);
  die_with(roll.parent);
  std::array<char, 16> name{"member-"};
  std::to_chars(&name[7], &name[15], getpid());
  prctl(PR_SET_NAME, name.data());
  ++roll.answered;
  for (;;) pause();
}

bool join(const std::string& cgroup) {
  return write_all(Fd(open((cgroup + "/cgroup.procs").c_str(), O_WRONLY | O_CLOEXEC)).get(), "0");
}

// This process stays in a new cgroup while this lives, since moving many processes would stall the host's
// forks.
class Visit {
 public:
  Visit(Site& site, std::string_view hierarchy) : above_(own_cgroups(hierarchy)) {
    if (!above_.empty()) own_ = site.folder_in(above_[0]);
    if (own_ && !join(*own_)) own_.reset();
  }
  ~Visit() {
    if (own_) join(above_[0]);
  }
  Visit(const Visit&) = delete;
  Visit& operator=(const Visit&) = delete;

  // In the nearest cgroup that has it, and whether that is the new one.
  [[nodiscard]] std::pair<std::string, bool> find(const std::string& file) const {
    if (own_ && read_file(*own_ + "/" + file)) return {*own_ + "/" + file, true};
    for (const std::string& cgroup : above_) {
      if (std::string path = fmt::format("{}/{}", cgroup, file); read_file(path)) return {path, false};
    }
    return {};
  }

 private:
  std::vector<std::string> above_;
  std::optional<std::string> own_;
};

size_t reserved(const Site& site, size_t count) {
  site.reserve({.memory = count * kBytesEach, .processes = count});
  return count;
}

}  // namespace

Stacks::Stacks(size_t count) : memory_(count * kStackBytes, MAP_PRIVATE | MAP_NORESERVE) {
  memory_.advise(MADV_NOHUGEPAGE);
}

pid_t Stacks::start(size_t index, int (*work)(void*), void* argument, int flags) {
  return must(clone(work, memory_.data() + (index + 1) * kStackBytes, CLONE_VM | SIGCHLD | flags, argument),
              "start a process");
}

Crowd::Crowd(Site& site, size_t count, bool penned) : stacks_(reserved(site, count)) {
  std::map<std::string_view, Visit> visits;
  for (size_t at = 0; penned && at < kTotals.size(); ++at) {
    const Total& total = kTotals.at(at);
    const bool in_v1 = total.controller != kCgroupV2 && !own_cgroups(total.controller).empty();
    const std::string_view hierarchy = in_v1 ? total.controller : kCgroupV2;
    const auto [path, own] = visits.try_emplace(hierarchy, site, hierarchy)
                                 .first->second.find(in_v1 ? total.file_in_v1 : total.file);
    totals_.at(at) = path;
    own_totals_ &= own;
  }
  Roll roll;
  try {
    while (pids_.size() < count) {
      end_in_turn(
          pids_.emplace_back(stacks_.start(pids_.size(), sleep_in_crowd, &roll, CLONE_FILES | CLONE_FS)));
      if (roll.answered + kAwakeAtOnce < pids_.size())
        std::this_thread::sleep_for(std::chrono::microseconds(100));
    }
  } catch (const Error&) {
    // Their stacks are about to go.
    for (const pid_t pid : pids_) kill(pid, SIGKILL);
    throw;
  }
  do {
    std::this_thread::sleep_for(std::chrono::milliseconds(1));
  } while (roll.answered < count);
  std::ranges::sort(pids_);
}

void Crowd::sweep(Round& round) const {
  std::vector<std::pair<std::string, std::string>> files;
  files.reserve(pids_.size());
  for (const pid_t pid : pids_)
    files.emplace_back(capture::proc_path(pid, "stat"), fmt::format("{0} (member-{0}) ", pid));
  std::array<char, 1024> room{};
  round.repeat([&] {
    return std::ranges::all_of(files, [&](const auto& file) {
      return read_small(file.first.c_str(), room).starts_with(file.second);
    });
  });
}

void Crowd::read_totals(Round& round) const {
  for (size_t at = 0; at < totals_.size(); ++at) {
    if (totals_.at(at).empty())
      throw Error(fmt::format("no cgroup that holds this process has {}", kTotals.at(at).file),
                  "run as root, with cgroup v2 mounted and its controller on");
  }
  if (!own_totals_) round.note = "Some of the totals are those of a larger cgroup.";
  std::array<char, 1024> room{};
  const auto number = [&](size_t at) {
    const std::string_view text = read_small(totals_.at(at).c_str(), room);
    return parse_number(text.substr(0, text.find('\n')));
  };
  round.repeat([&] {
    if (!read_small(totals_[0].c_str(), room).starts_with("usage_usec ") || !number(1)) return false;
    const auto processes = number(2);
    return own_totals_ ? processes == pids_.size() : processes >= pids_.size();
  });
}

Shared<Crowd> crowd_of(size_t count, bool penned) {
  return Shared<Crowd>([=](Site& site) { return Crowd(site, count, penned); });
}

std::string_view read_small(const char* path, std::span<char> room, int folder) {
  const Fd file(openat(folder, path, O_RDONLY | O_CLOEXEC));
  const ssize_t length = read(file.get(), room.data(), room.size());
  return {room.data(), length > 0 ? static_cast<size_t>(length) : 0};
}

}  // namespace ktrace::bench
