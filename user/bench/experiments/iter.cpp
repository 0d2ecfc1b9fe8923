// Compares ways to list many processes. Each must return every idle process, with the name and the fault
// counts that /proc gave at the start. Parsing the text of /proc is not timed, which favours /proc.
#include <bpf/bpf.h>
#include <dirent.h>

#include "base/files.h"
#include "base/text.h"
#include "base/units.h"
#include "bench/catalog.h"
#include "bench/fixtures/idle_processes.h"
#include "capture/bpf/features.h"
#include "capture/bpf/link.h"
#include "capture/connector/taskstats.h"
#include "capture/procfs/stat.h"
#include "list_processes.h"
#include "list_processes.skel.h"

namespace ktrace::bench {
namespace {

constexpr std::array<size_t, 3> kProcessCounts = {300, 3000, 10000};

using ProcessTable = std::map<pid_t, std::tuple<std::string, int64_t, int64_t>>;

ProcessTable read_from_procfs(const IdleProcesses& idle) {
  ProcessTable table;
  for (const pid_t pid : idle.pids()) {
    if (const auto stat = capture::read_stat(pid))
      table[pid] = {stat->comm, stat->minor_faults, stat->major_faults};
  }
  verify(table.size() == idle.pids().size(), "one of the idle processes has ended");
  return table;
}

ProcessTable sweep(Round& round, const IdleProcesses& idle) {
  std::string texts;
  std::vector<pid_t> pids;
  std::array<char, 1024> buffer{};
  round.repeat([&] {
    texts.clear();
    pids.clear();
    const Handle<DIR, closedir> folder(opendir("/proc"));
    while (const dirent* entry = folder ? readdir(folder.get()) : nullptr) {
      const auto pid = static_cast<pid_t>(parse_number(entry->d_name).value_or(0));
      if (!std::ranges::binary_search(idle.pids(), pid)) continue;
      pids.push_back(pid);
      texts.append(read_small((std::string(entry->d_name) + "/stat").c_str(), buffer, dirfd(folder.get())))
          .push_back('\0');
    }
    return true;
  });
  ProcessTable table;
  auto pid = pids.begin();
  for (const std::string_view text : split(texts, '\0')) {
    const capture::ProcStat stat = capture::parse_stat(text).value_or(capture::ProcStat());
    table[*pid++] = {stat.comm, stat.minor_faults, stat.major_faults};
  }
  return table;
}

struct Iterator {
  Iterator() {
    libbpf_set_print(nullptr);
    capture::require_kernel_types();
    skeleton.reset(list_processes_bpf__open_and_load());
    if (skeleton) link.reset(bpf_program__attach_iter(skeleton->progs.list_processes, nullptr));
    if (!link) throw capture::stage_error("load a BPF iterator", errno);
  }

  std::unique_ptr<list_processes_bpf, void (*)(list_processes_bpf*)> skeleton{nullptr,
                                                                              list_processes_bpf__destroy};
  capture::Link link;
};

ProcessTable iterate(Round& round, const IdleProcesses& idle, const Iterator& iterator) {
  std::string bytes;
  round.repeat([&] {
    bytes = read_all(Fd(bpf_iter_create(bpf_link__fd(iterator.link.get()))), SIZE_MAX).value_or("");
    return !bytes.empty();
  });
  ProcessTable table;
  for (const kt_process_entry& entry : std::span(reinterpret_cast<const kt_process_entry*>(bytes.data()),
                                                 bytes.size() / sizeof(kt_process_entry))) {
    if (const auto pid = static_cast<pid_t>(entry.pid); std::ranges::binary_search(idle.pids(), pid))
      table[pid] = {entry.name, entry.minor_faults, entry.major_faults};
  }
  return table;
}

ProcessTable ask_taskstats(Round& round, const IdleProcesses& idle) {
  capture::TaskstatsSocket line;
  if (!line.ask(getpid()))
    throw Error("taskstats will not answer", "run as root, outside any user namespace");
  std::vector<std::optional<capture::ExitTotals>> answers(idle.pids().size());
  round.repeat([&] {
    std::ranges::transform(idle.pids(), answers.begin(), [&](pid_t pid) { return line.ask(pid); });
    return true;
  });
  ProcessTable table;
  for (const auto& it : answers) {
    if (it)
      table[it->thread] = {it->comm, it->counters[Counter::minor_faults].value_or(-1),
                           it->counters[Counter::major_faults].value_or(-1)};
  }
  return table;
}

Group listing_cases(size_t count) {
  const LazyFixture<IdleProcesses> idle = idle_processes(count, true);
  const LazyFixture<Iterator> iterator([](BenchContext& /*context*/) { return Iterator(); });
  const auto expected = std::make_shared<ProcessTable>();
  const auto checked = [=](const char* name,
                           const std::function<ProcessTable(Round&, const IdleProcesses&)>& read) {
    return timed(fmt::format("{} of {}", name, count), Scale::us, {}, [=](Round& round) {
      if (expected->empty()) *expected = read_from_procfs(idle(round));
      verify(read(round, idle(round)) == *expected, "it did not give the processes that /proc did");
    });
  };
  return {
      {checked("/proc sweep", sweep),
       checked("BPF iterator",
               [=](Round& round, const IdleProcesses& all) { return iterate(round, all, iterator(round)); }),
       checked("taskstats", ask_taskstats),
       timed(fmt::format("cgroup total of {}", count), Scale::us, {},
             [=](Round& round) { idle(round).read_totals(round); })},
      true};
}

std::string iter_answer(const Measurements& it) {
  const auto ratio_for = [&](size_t count) {
    return it.ratio(fmt::format("/proc sweep of {}", count), fmt::format("BPF iterator of {}", count));
  };
  std::string sentence = fmt::format("A /proc sweep takes {} times as long as the iterator for {} processes",
                                     ratio_for(kProcessCounts[0]), kProcessCounts[0]);
  for (const size_t count : std::span(kProcessCounts).subspan(1)) {
    if (it.row(fmt::format("BPF iterator of {}", count)).median)
      sentence += fmt::format(", {} for {}", ratio_for(count), human_count(static_cast<int64_t>(count)));
  }
  return sentence + ".";
}

}  // namespace

Experiment iter_experiment() {
  Plan plan;
  for (const size_t count : kProcessCounts) plan.push_back(listing_cases(count));
  return {"iter", "Does a BPF iterator beat /proc?", plan, iter_answer};
}

}  // namespace ktrace::bench
