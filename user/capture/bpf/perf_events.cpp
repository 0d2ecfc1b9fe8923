#include "capture/bpf/perf_events.h"

#include <sys/syscall.h>

#include <cerrno>

#include "base/error.h"

namespace ktrace::capture {
namespace {

perf_event_attr attributes_of(const SoftwareEvent& event) {
  perf_event_attr attributes{};
  attributes.type = PERF_TYPE_SOFTWARE;
  attributes.config = event.id;
  attributes.sample_period = event.period;
  attributes.disabled = 1;
  attributes.exclude_idle = 1;
  if (event.mode == Mode::user) {
    attributes.exclude_kernel = 1;
  } else {
    attributes.exclude_user = 1;
  }
  return attributes;
}

Error perf_event_error(int number) {
  return system_error("cannot open a perf event", number,
                      "run ktrace as root or set kernel.perf_event_paranoid to 2; --detail count needs none");
}

}  // namespace

Link attach_perf_event(bpf_program* program, perf_event_attr attributes, pid_t pid, int cpu) {
  attributes.size = sizeof attributes;
  Fd perf(syscall(SYS_perf_event_open, &attributes, pid, cpu, -1, PERF_FLAG_FD_CLOEXEC));
  Link link(perf ? bpf_program__attach_perf_event(program, perf.get()) : nullptr);
  if (link) perf.release();  // The link now owns the descriptor.
  return link;
}

std::vector<Link> attach_on_each_cpu(bpf_program* program, const SoftwareEvent& event) {
  std::vector<Link> links;
  for (int cpu = 0; cpu < libbpf_num_possible_cpus(); ++cpu) {
    Link link = attach_perf_event(program, attributes_of(event), -1, cpu);
    if (!link && errno != ENODEV) throw perf_event_error(errno);  // ENODEV is a CPU that is offline.
    if (link) links.push_back(std::move(link));
  }
  if (links.empty()) throw perf_event_error(ENODEV);
  return links;
}

Link attach_on_this_thread(bpf_program* program, const SoftwareEvent& event) {
  Link link = attach_perf_event(program, attributes_of(event), 0, -1);
  if (!link) throw perf_event_error(errno);
  return link;
}

}  // namespace ktrace::capture
