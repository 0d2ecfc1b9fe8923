// Compares ways to learn a process's CPU time: calls that return binary data, and text files of /proc.
#include <fcntl.h>
#include <sys/time.h>

#include "bench/catalog.h"
#include "bench/fixtures/idle_processes.h"

namespace ktrace::bench {
namespace {

void ask_getrusage(Round& round) {
  rusage usage{};
  round.repeat([&] { return getrusage(RUSAGE_SELF, &usage) == 0; });
  verify(timerisset(&usage.ru_utime) || timerisset(&usage.ru_stime), "it gave no CPU time");
}

void ask_clock(Round& round) {
  Nanos last{};
  round.repeat([&] {
    const Nanos before = std::exchange(last, process_cpu_now());
    return before <= last;
  });
  verify(last > Nanos(), "it gave no CPU time");
}

void reread_stat(Round& round) {
  const Fd file(or_throw(open("/proc/self/stat", O_RDONLY | O_CLOEXEC), "open /proc/self/stat"));
  const std::string start = fmt::format("{} (", getpid());
  std::array<char, 1024> buffer{};
  round.repeat([&] {
    return pread(file.get(), buffer.data(), buffer.size(), 0) > 0 &&
           std::string_view(buffer.data(), start.size()) == start;
  });
}

void read_anew(Round& round, const char* path, const std::string& start) {
  std::array<char, 4096> buffer{};
  round.repeat([&] { return read_small(path, buffer).starts_with(start); });
}

}  // namespace

Experiment own_usage_tax() {
  const auto sweep = [idle = idle_processes(300, false)](Round& round) {
    round.units = idle(round).pids().size();
    idle(round).sweep(round);
  };
  const Group group{
      {timed("getrusage", Scale::ns, 238, ask_getrusage),
       timed("clock_gettime of CPU time", Scale::ns, 214, ask_clock),
       timed("pread /proc/self/stat", Scale::ns, 1271, reread_stat),
       timed("open and read /proc/self/stat", Scale::ns, 2692,
             [](Round& round) { read_anew(round, "/proc/self/stat", fmt::format("{} (", getpid())); }),
       timed("open and read /proc/self/status", Scale::ns, 4643,
             [](Round& round) { read_anew(round, "/proc/self/status", "Name:\t"); }),
       timed("/proc sweep, a process", Scale::ns, 3400, sweep)}};
  return {"T3", "What does it cost to learn a process's CPU time?", {group}};
}

}  // namespace ktrace::bench
