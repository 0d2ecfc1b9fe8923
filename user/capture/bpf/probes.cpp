#include "capture/bpf/probes.h"

#include <bpf/bpf.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <sys/sysinfo.h>

#include <array>
#include <bit>
#include <cstdarg>
#include <cstdio>
#include <cstdlib>
#include <future>

#include "base/capabilities.h"
#include "base/error.h"
#include "base/files.h"
#include "capture/bpf/features.h"
#include "capture/bpf/kernel_types.h"
#include "capture/bpf/lookup_events.h"
#include "capture/bpf/make_probes.h"
#include "capture/bpf/perf_events.h"
#include "ktrace.skel.h"
#include "model/architecture.h"

namespace ktrace::capture {
namespace {

int print_if_asked(libbpf_print_level level, const char* format, va_list arguments) {
  if (level == LIBBPF_DEBUG || std::getenv("KTRACE_DEBUG") == nullptr) return 0;
  return std::vfprintf(stderr, format, arguments);
}

kt_role role_of(const Syscall& call) {
  switch (call.family) {
    case Family::stat:
      return KT_ROLE_STAT;
    case Family::open:
      return KT_ROLE_OPEN;
    case Family::access:
      return KT_ROLE_ACCESS;
    case Family::readlink:
      return KT_ROLE_READLINK;
    case Family::create:
      return KT_ROLE_CREATE;
    case Family::remove:
      return KT_ROLE_REMOVE;
    case Family::exec:
      return KT_ROLE_EXEC;
    case Family::exit:
      return KT_ROLE_EXIT;
    default:
      return call.name == "write" ? KT_ROLE_WRITE : call.name == "writev" ? KT_ROLE_WRITEV : KT_ROLE_NONE;
  }
}

kt_form form_of(const Syscall& call) {
  if (call.name.starts_with("rename")) return KT_FORM_RENAME;
  if (call.name.starts_with("mkdir")) return KT_FORM_MKDIR;
  return call.name == "statx" ? KT_FORM_STATX : KT_FORM_USUAL;
}

static_assert(KT_CAUSES == kCauses.size() && KT_CAUSE_IO == int{static_cast<uint8_t>(Cause::io)} &&
              KT_CAUSE_FAULT == int{static_cast<uint8_t>(Cause::fault)} &&
              KT_CAUSE_EXIT == int{static_cast<uint8_t>(Cause::exit)});

static_assert(KT_SCOPE_USER == KT_SCOPE_HOST + int{static_cast<uint8_t>(Scope::Kind::user)});

// A power of two, if the arguments are.
uint32_t scaled_by_cpus(uint32_t for_each, uint32_t least, uint32_t most) {
  return std::clamp(std::bit_ceil(static_cast<uint32_t>(get_nprocs())) * for_each, least, most);
}

void fill_settings(kt_settings& settings, const CaptureOptions& options, const std::optional<Scope>& scope) {
  for (const Abi abi : {Abi::native, Abi::compat}) {
    for (int number = 0; number < KT_CALL_NUMBERS; ++number) {
      const Syscall& call = syscall_numbered(abi, number);
      settings.call_table[static_cast<size_t>(abi)][number] = {
          static_cast<__u8>(role_of(call)),
          static_cast<__u8>(call.arguments.dir),
          static_cast<__u8>(call.arguments.path),
          static_cast<__u8>(call.arguments.flags),
          static_cast<__u8>(call.arguments.flags_by_pointer),
          static_cast<__u8>(call.cause),
          static_cast<__u8>(form_of(call)),
          {}};
    }
  }
  if (scope) {
    settings.scope = static_cast<__u8>(KT_SCOPE_HOST + static_cast<int>(scope->kind));
    settings.scope_id = scope->id;
  }
  settings.own_uid = getuid();
  settings.only_own_user = has_file_capabilities() ? 1 : 0;
  settings.ring_bytes =
      options.ring_bytes != 0 ? options.ring_bytes : scaled_by_cpus(256 << 10, 8 << 20, 64 << 20);
  settings.id_buckets = scaled_by_cpus(512, 8 << 10, 128 << 10);
  settings.page_bytes = static_cast<__u32>(sysconf(_SC_PAGESIZE));
  settings.memory = measures_of(options.detail).has(Measure::memory) ? 1 : 0;
  settings.timed = measures_of(options.detail).has(Measure::call_times) ? 1 : 0;
  settings.all_paths = options.all_paths ? 1 : 0;
  settings.wake_per_event = options.wake_per_event ? 1 : 0;
}

__u16 number_of_sigreturn(Abi abi) {
  __u16 number = 0;
  while (number < KT_CALL_NUMBERS && syscall_numbered(abi, number).name != "rt_sigreturn") ++number;
  return number;
}

// libbpf attaches a tracepoint program from its section name. The others need a perf event, a file or an
// iterator, and are attached where they are used.
enum class Attachment : uint8_t { tracepoint, custom };

struct ProgramRow {
  bpf_program* program;
  Attachment attachment;
  bool needed;
};

// Says which BPF programs a recording needs. Tracepoints are attached in this order.
auto program_table(const ktrace_bpf& skeleton, const CaptureOptions& options, bool has_scope) {
  using enum Attachment;
  const auto& programs = skeleton.progs;
  const Measures measures = measures_of(options.detail);
  const bool counts_calls = measures.has(Measure::call_counts);
  const bool times_calls = measures.has(Measure::call_times);
  const bool has_windows = measures.has(Measure::call_estimates);
  return std::to_array<ProgramRow>({
      {programs.on_switch, tracepoint, true},
      {programs.adopt_at_fork, tracepoint, has_scope},
      {programs.adopt_at_exec, tracepoint, has_scope},
      {programs.on_fork, tracepoint, true},
      {programs.on_new_task, tracepoint, true},
      {programs.on_exec, tracepoint, true},
      {programs.wake_at_exec, tracepoint, has_windows && options.counts_packages},
      {programs.on_window_exit, tracepoint, has_windows},
      {programs.on_exit, tracepoint, true},
      {programs.on_fault, tracepoint, measures.has(Measure::lookup_counts) && kHasFaultTracepoint},
      {programs.on_signal, tracepoint, times_calls},
      {programs.on_sys_enter, tracepoint, counts_calls},
      {programs.on_sys_exit, tracepoint, counts_calls},
      {programs.on_window_call, custom, has_windows},
      {programs.on_lookup_enter, custom, counts_only_lookups(measures)},
      {programs.on_lookup_exit, custom, counts_only_lookups(measures)},
      {programs.on_minor_fault_end, custom, times_calls && kHasFaultTracepoint},
      {programs.on_major_fault_end, custom, times_calls && kHasFaultTracepoint},
      {programs.on_sample, custom, measures.has(Measure::cause_samples)},
      {programs.on_make_function, custom, wants_uprobes(options)},
      {programs.on_make_functions, custom, wants_uprobes(options)},
      {programs.snapshot, custom, true},
      {programs.search, custom, has_scope},
  });
}

ktrace_bpf* open_skeleton(const std::string& kernel_types_path) {
  bpf_object_open_opts options{};
  options.sz = sizeof options;
  options.btf_custom_path = kernel_types_path.c_str();
  return ktrace_bpf__open_opts(&options);
}

// libbpf still needs the kernel's whole BTF, to find the tracepoints. Naming one makes it read that now,
// while another thread cuts its own copy down. If that fails, so will the load.
void read_kernel_types(const ktrace_bpf& skeleton, const Fd& file) {
  auto written =
      std::async(std::launch::async, [&file, names = struct_names_of(bpf_object__btf(skeleton.obj))] {
        const Btf kernel(btf__load_vmlinux_btf());
        if (!kernel) throw stage_error("read the kernel's types", errno);
        write_types(kernel.get(), names, file);
      });
  bpf_program__set_attach_target(skeleton.progs.on_switch, 0, "sched_switch");
  written.get();
}

// Reads a per-CPU array of one element.
template <typename Value>
std::vector<Value> on_each_cpu(const bpf_map* map) {
  std::vector<Value> values(static_cast<size_t>(std::max(libbpf_num_possible_cpus(), 0)));
  const __u32 only = 0;
  bpf_map__lookup_elem(map, &only, sizeof only, values.data(), values.size() * sizeof(Value), 0);
  return values;
}

// Runs an iterator program, and returns what it wrote.
std::optional<std::string> iterate(bpf_program* iterator) {
  const Link link(bpf_program__attach_iter(iterator, nullptr));
  if (!link) return std::nullopt;
  return read_all(Fd(bpf_iter_create(bpf_link__fd(link.get()))), SIZE_MAX);
}

}  // namespace

Probes::Probes(const CaptureOptions& options, const std::optional<Scope>& scope)
    : measures_(measures_of(options.detail)), skeleton_(nullptr, ktrace_bpf__destroy) {
  libbpf_set_print(print_if_asked);
  require_kernel_types();
  raise_descriptor_limit();  // Perf events take four for each CPU.
  const Fd kernel_types(memfd_create("kernel-types", MFD_CLOEXEC));
  skeleton_.reset(kernel_types ? open_skeleton(descriptor_path(kernel_types)) : nullptr);
  if (!skeleton_) throw stage_error("open the BPF probes", errno);
  read_kernel_types(*skeleton_, kernel_types);
  fill_settings(skeleton_->rodata->settings, options, scope);
  bpf_map__set_max_entries(skeleton_->maps.ring, ring_bytes());
  bpf_map__set_max_entries(skeleton_->maps.sent_ids, skeleton_->rodata->settings.id_buckets);

  const auto table = program_table(*skeleton_, options, scope.has_value());
  static_assert(std::tuple_size_v<decltype(table)> == sizeof skeleton_->progs / sizeof(bpf_program*),
                "every BPF program needs a row in program_table");
  for (const ProgramRow& row : table) {
    bpf_program__set_autoload(row.program, row.needed);
    if (row.needed && row.attachment == Attachment::tracepoint) tracepoints_.push_back(row.program);
  }
  bpf_program__set_expected_attach_type(skeleton_->progs.on_make_functions, kUprobeMulti);
  if (const int error = ktrace_bpf__load(skeleton_.get())) throw stage_error("load BPF probes", -error);
  update_options(options);
  for (const Abi abi : {Abi::native, Abi::compat})
    windows().sigreturn[static_cast<size_t>(abi)] = number_of_sigreturn(abi);
}

void Probes::update_options(const CaptureOptions& options) {
  skeleton_->bss->send_environment = !options.variables.empty();
  skeleton_->bss->send_cgroup = options.cgroups;
}

void Probes::attach(Nanos sample_period) {
  const auto& programs = skeleton_->progs;
  for (bpf_program* program : tracepoints_) {
    Link link(bpf_program__attach(program));
    if (!link) throw stage_error(std::string("attach to ") + bpf_program__section_name(program), errno);
    links_.push_back(std::move(link));
  }
  if (counts_only_lookups(measures_))
    attach_lookup_events(programs.on_lookup_enter, programs.on_lookup_exit, links_);
  if (measures_.has(Measure::cause_samples)) {
    keep(attach_on_each_cpu(
        programs.on_sample,
        {PERF_COUNT_SW_CPU_CLOCK, static_cast<uint64_t>(sample_period.count()), Mode::kernel}));
  }
  if (measures_.has(Measure::call_times)) attach_major_fault_timing();
}

// A failure here is only a warning: everything but the faults' seconds can still be measured.
void Probes::attach_major_fault_timing() {
  if (!kHasFaultTracepoint) {
    untimed_faults_ = Warning{Warning::Kind::no_fault_tracepoint};
    return;
  }
  try {
    keep(attach_on_each_cpu(skeleton_->progs.on_major_fault_end,
                            {PERF_COUNT_SW_PAGE_FAULTS_MAJ, 1, Mode::user}));
  } catch (const Error& error) {
    untimed_faults_ = {Warning::Kind::faults_untimed, {}, {error.what(), error.fix()}};
  }
}

void Probes::time_minor_faults(bool wanted) {
  if (!times_faults() || wanted == skeleton_->bss->minor_fault_event_attached) return;
  minor_fault_links_.clear();
  if (wanted) {
    minor_fault_links_ =
        attach_on_each_cpu(skeleton_->progs.on_minor_fault_end,
                           {PERF_COUNT_SW_PAGE_FAULTS_MIN, KT_FAULTS_PER_SAMPLE, Mode::user});
  }
  skeleton_->bss->minor_fault_event_attached = wanted;
}

int64_t Probes::take_faults_while_timing() {
  if (minor_fault_links_.empty()) return 0;
  std::vector<__u64> samples = on_each_cpu<__u64>(skeleton_->maps.fault_samples);
  fault_samples_.resize(samples.size());
  __u64 most = 0;
  for (size_t cpu = 0; cpu < samples.size(); ++cpu) most = std::max(most, samples[cpu] - fault_samples_[cpu]);
  fault_samples_ = std::move(samples);
  return static_cast<int64_t>(most * KT_FAULTS_PER_SAMPLE);
}

void Probes::set_step_generation(__u64 generation) { skeleton_->bss->step_generation = generation; }

Link Probes::attach_window_hook() const { return Link(bpf_program__attach(skeleton_->progs.on_window_call)); }

volatile kt_windows& Probes::windows() const { return skeleton_->bss->windows; }

Nanos Probes::window_delay() const {
  __u64 longest = 0;
  for (const kt_window_delay& cpu : on_each_cpu<kt_window_delay>(skeleton_->maps.window_delays)) {
    if (cpu.end_ns == windows().end_ns) longest = std::max(longest, cpu.delay_ns);
  }
  return Nanos(longest);
}

void Probes::keep(std::vector<Link> links) { std::ranges::move(links, std::back_inserter(links_)); }

bpf_program* Probes::sample_program() const { return skeleton_->progs.on_sample; }
bpf_program* Probes::uprobe_program() const { return skeleton_->progs.on_make_function; }
bpf_program* Probes::multi_uprobe_program() const { return skeleton_->progs.on_make_functions; }
int Probes::ring_descriptor() const { return bpf_map__fd(skeleton_->maps.ring); }
uint32_t Probes::ring_bytes() const { return skeleton_->rodata->settings.ring_bytes; }
int Probes::task_map_descriptor() const { return bpf_map__fd(skeleton_->maps.tasks); }

Losses Probes::losses() const {
  int64_t skipped = 0;
  bpf_program* each = nullptr;
  bpf_object__for_each_program(each, skeleton_->obj) {
    bpf_prog_info info{};
    __u32 size = sizeof info;
    if (bpf_program__autoload(each) && bpf_obj_get_info_by_fd(bpf_program__fd(each), &info, &size) == 0) {
      skipped += static_cast<int64_t>(info.recursion_misses);
    }
  }
  const auto& counts = skeleton_->bss->losses;
  return {{Loss::ring_full, static_cast<int64_t>(counts[KT_LOSS_RING_FULL])},
          {Loss::ring_full_at_fork, static_cast<int64_t>(counts[KT_LOSS_FORK])},
          {Loss::no_task_storage, static_cast<int64_t>(counts[KT_LOSS_NO_STORAGE])},
          {Loss::lookup_backlog, static_cast<int64_t>(counts[KT_LOSS_LOOKUP])},
          {Loss::skipped_probe, skipped + static_cast<int64_t>(counts[KT_LOSS_SKIPPED])}};
}

int64_t Probes::others_programs() const { return static_cast<int64_t>(skeleton_->bss->others_programs); }

std::optional<std::string> Probes::snapshot() const { return iterate(skeleton_->progs.snapshot); }

void Probes::search() {
  constexpr int kMaxPasses = 16;
  auto& globals = *skeleton_->bss;
  for (int pass = 0; pass < kMaxPasses; ++pass) {
    const __u64 before = globals.tasks_found;
    if (!iterate(skeleton_->progs.search) && !globals.initial_search_done)
      throw stage_error("search for running processes", errno);
    if (globals.tasks_found == before) break;
  }
  // From now on, forks and execs adopt tasks. One more pass finds the tasks that started just before.
  if (!std::exchange(globals.initial_search_done, true)) static_cast<void>(iterate(skeleton_->progs.search));
}

TracedTask::TracedTask(const Probes& probes, pid_t pid)
    : map_(probes.task_map_descriptor()), task_(syscall(SYS_pidfd_open, pid, 0)) {
  kt_task state{};
  state.flags = KT_TASK_BEFORE_FIRST_EXEC;
  state.usage.header.process = state.usage.thread = KT_FIRST_PROCESS;
  state.usage.header.pid = static_cast<__u32>(pid);
  const int key = task_.get();
  if (!task_ || bpf_map_update_elem(map_, &key, &state, BPF_NOEXIST) != 0)
    throw system_error("cannot mark a process for tracing", errno);
}

kt_task TracedTask::read() const {
  kt_task state{};
  const int key = task_.get();
  if (bpf_map_lookup_elem(map_, &key, &state) != 0) throw system_error("cannot read a traced process", errno);
  return state;
}

void TracedTask::remove() {
  const int key = task_.get();
  if (bpf_map_delete_elem(map_, &key) != 0) throw system_error("cannot unmark a traced process", errno);
}

}  // namespace ktrace::capture
