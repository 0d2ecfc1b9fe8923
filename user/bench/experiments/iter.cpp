// Each way must give every member of the crowd, with the name and the fault counts that /proc gave at the
// start. Parsing the text of /proc is not timed, which favours it.
#include <bpf/bpf.h>
#include <dirent.h>

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "bench/catalog.h"
#include "bench/rigs/crowd.h"
#include "capture/bpf/link.h"
#include "capture/bpf/trials.h"
#include "capture/connector/taskstats.h"
#include "capture/procfs/stat.h"
#include "census.h"
#include "census.skel.h"

namespace ktrace::bench {
namespace {

constexpr std::array<size_t, 3> kCrowds = {300, 3000, 10000};

using Census = std::map<pid_t, std::tuple<std::string, int64_t, int64_t>>;

Census census_of(const Crowd& crowd) {
  Census census;
  for (const pid_t pid : crowd.pids()) {
    if (const auto stat = capture::read_stat(pid))
      census[pid] = {stat->comm, stat->minor_faults, stat->major_faults};
  }
  prove(census.size() == crowd.pids().size(), "a process has left the crowd");
  return census;
}

Census sweep(Round& round, const Crowd& crowd) {
  std::string texts;
  std::vector<pid_t> pids;
  std::array<char, 1024> room{};
  round.repeat([&] {
    texts.clear();
    pids.clear();
    const Handle<DIR, closedir> folder(opendir("/proc"));
    while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
      const auto pid = static_cast<pid_t>(parse_number(entry->d_name).value_or(0));
      if (!std::ranges::binary_search(crowd.pids(), pid)) continue;
      pids.push_back(pid);
      texts.append(read_small((std::string(entry->d_name) + "/stat").c_str(), room, dirfd(folder.get())))
          .push_back('\0');
    }
    return true;
  });
  Census census;
  auto pid = pids.begin();
  for (const std::string_view text : split(texts, '\0')) {
    const capture::ProcStat stat = capture::parse_stat(text).value_or(capture::ProcStat());
    census[*pid++] = {stat.comm, stat.minor_faults, stat.major_faults};
  }
  return census;
}

struct Iterator {
  Iterator() {
    libbpf_set_print(nullptr);
    capture::require_kernel_types();
    skeleton.reset(census_bpf__open_and_load());
    if (skeleton) link.reset(bpf_program__attach_iter(skeleton->progs.census, nullptr));
    if (!link) throw capture::stage_error("load a BPF iterator", errno);
  }

  std::unique_ptr<census_bpf, void (*)(census_bpf*)> skeleton{nullptr, census_bpf__destroy};
  capture::Link link;
};

Census iterate(Round& round, const Crowd& crowd, const Iterator& iterator) {
  std::string bytes;
  round.repeat([&] {
    bytes = read_all(Fd(bpf_iter_create(bpf_link__fd(iterator.link.get()))), SIZE_MAX).value_or("");
    return !bytes.empty();
  });
  Census census;
  for (const kt_census& entry :
       std::span(reinterpret_cast<const kt_census*>(bytes.data()), bytes.size() / sizeof(kt_census))) {
    if (const auto pid = static_cast<pid_t>(entry.pid); std::ranges::binary_search(crowd.pids(), pid))
      census[pid] = {entry.name, entry.minor_faults, entry.major_faults};
  }
  return census;
}

Census ask_taskstats(Round& round, const Crowd& crowd) {
  capture::TaskstatsLine line;
  if (!line.ask(getpid()))
    throw Error("taskstats will not answer", "run as root, outside any user namespace");
  std::vector<std::optional<capture::ExitTotals>> answers(crowd.pids().size());
  round.repeat([&] {
    std::ranges::transform(crowd.pids(), answers.begin(), [&](pid_t pid) { return line.ask(pid); });
    return true;
  });
  Census census;
  for (const auto& it : answers) {
    if (it)
      census[it->thread] = {it->comm, it->counters[Counter::minor_faults].value_or(-1),
                            it->counters[Counter::major_faults].value_or(-1)};
  }
  return census;
}

Group ways_to_count(size_t count) {
  const Shared<Crowd> crowd = crowd_of(count, true);
  const Shared<Iterator> iterator([](Site& /*site*/) { return Iterator(); });
  const auto expected = std::make_shared<Census>();
  const auto checked = [=](const char* name, const std::function<Census(Round&, const Crowd&)>& read) {
    return timed(fmt::format("{} of {}", name, count), Scale::us, {}, [=](Round& round) {
      if (expected->empty()) *expected = census_of(crowd(round));
      prove(read(round, crowd(round)) == *expected, "it did not give the processes that /proc did");
    });
  };
  return {{checked("/proc sweep", sweep),
           checked("BPF iterator",
                   [=](Round& round, const Crowd& all) { return iterate(round, all, iterator(round)); }),
           checked("taskstats", ask_taskstats),
           timed(fmt::format("cgroup total of {}", count), Scale::us, {},
                 [=](Round& round) { crowd(round).read_totals(round); })},
          true};
}

std::string iter_answer(const Evidence& it) {
  const auto ratio_for = [&](size_t count) {
    return it.ratio(fmt::format("/proc sweep of {}", count), fmt::format("BPF iterator of {}", count));
  };
  std::string sentence = fmt::format("A /proc sweep takes {} times as long as the iterator for {} processes",
                                     ratio_for(kCrowds[0]), kCrowds[0]);
  for (const size_t count : std::span(kCrowds).subspan(1)) {
    if (it.row(fmt::format("BPF iterator of {}", count)).median)
      sentence += fmt::format(", {} for {}", ratio_for(count), human_count(static_cast<int64_t>(count)));
  }
  return sentence + ".";
}

}  // namespace

Experiment iter_experiment() {
  Plan plan;
  for (const size_t count : kCrowds) plan.push_back(ways_to_count(count));
  return {"iter", "Does a BPF iterator beat /proc?", plan, iter_answer};
}

}  // namespace ktrace::bench
