#include "capture/bpf/bpf_source.h"

#include <cerrno>
#include <cstring>
#include <thread>

#include "base/error.h"
#include "capture/bpf/calibration.h"
#include "capture/bpf/decoder.h"
#include "capture/bpf/make_probes.h"
#include "capture/bpf/probes.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

constexpr auto kTeardownPatience = 500ms;

class BpfSource final : public Source {
 public:
  BpfSource(const CaptureOptions& options, EventSink sink)
      : probes_(options),
        makes_(probes_),
        sink_(std::move(sink)),
        decoder_(options, calibrate(options.detail), std::bind_front(&BpfSource::pass_on, this),
                 std::bind_front(&BpfSource::probe_running_make, this)),
        ring_(ring_buffer__new(probes_.map("ring"), on_record, this, nullptr)),
        use_uprobes_(options.names == Names::automatic || options.names == Names::uprobe) {
    if (!ring_) throw system_error("cannot map the ring buffer", errno);
  }

  void probe_makes(const std::vector<std::string>& paths) {
    if (!use_uprobes_) return;
    use_uprobes_ = false;  // If this throws, later attempts would too.
    for (const std::string& path : paths) makes_.attach(path);
    use_uprobes_ = true;
  }

  void follow(pid_t pid) { const Mark mark(probes_, pid); }

  [[nodiscard]] int wake_descriptor() const override { return ring_buffer__epoll_fd(ring_.get()); }

  void drain() override {
    budget_bytes_ = KT_RING_BYTES;
    ring_buffer__consume(ring_.get());
    if (failure_) std::rethrow_exception(std::exchange(failure_, nullptr));
    try {
      probes_.time_minor_faults(decoder_.fault_budget().allows_timing());
    } catch (const Error& error) {
      timing_failure_ = std::string(error.what()) + ", so some faults are priced like much earlier ones";
    }
  }

  void finish() override {
    drain();
    // A parent is woken before its child has quite left the CPU.
    for (const Nanos limit = monotonic_now() + kTeardownPatience;
         exiting_threads_ > 0 && monotonic_now() < limit; drain()) {
      std::this_thread::sleep_for(200us);
    }
    // The snapshot comes first, so that a thread that exits meanwhile is in it or in the ring.
    const auto snapshot = probes_.snapshot();
    finishing_ = true;
    drain();
    if (!snapshot) {
      unread_snapshots_ = 1;
      return;
    }
    for (std::string_view rest = *snapshot; rest.size() >= sizeof(kt_usage);
         rest.remove_prefix(sizeof(kt_usage))) {
      const std::string_view record = rest.substr(0, sizeof(kt_usage));
      if (!sent_meanwhile_.contains(identity_of(record))) decoder_.decode(record);
    }
  }

  [[nodiscard]] Health health() const override {
    Health health = decoder_.health();
    health.lost.merge(probes_.losses());
    health.lost["the processes left running could not be read"] = unread_snapshots_;
    for (const std::string& warning : {refusal_, timing_failure_, probes_.untimed_faults()}) {
      if (!warning.empty()) health.warnings.push_back(warning);
    }
    return health;
  }

 private:
  using UsageIdentity = std::pair<__u64, __u32>;

  void pass_on(Event&& event) {
    if (std::holds_alternative<ThreadExited>(event.what)) ++exiting_threads_;
    if (std::holds_alternative<ThreadGone>(event.what) && exiting_threads_ > 0) --exiting_threads_;
    sink_(std::move(event));
  }

  Calibration calibrate(Detail detail) {
    const Costs costs = attach_and_calibrate(probes_, detail);
    return {costs, probes_.times_faults()};
  }

  static UsageIdentity identity_of(std::string_view record) {
    kt_usage usage{};
    std::memcpy(&usage, record.data(), std::min(record.size(), sizeof usage));
    return usage.header.type == KT_RECORD_USAGE ? UsageIdentity(usage.thread, usage.sequence)
                                                : UsageIdentity();
  }

  // No exception may cross libbpf. A negative result stops the drain, so that a build which writes
  // faster than we read cannot keep us from its signals.
  static int on_record(void* context, void* data, size_t size) {
    auto& self = *static_cast<BpfSource*>(context);
    const std::string_view record(static_cast<const char*>(data), size);
    try {
      if (self.finishing_) self.sent_meanwhile_.insert(identity_of(record));
      self.decoder_.decode(record);
    } catch (...) {
      self.failure_ = std::current_exception();
      return -1;
    }
    self.budget_bytes_ -= static_cast<int64_t>(size);
    return self.budget_bytes_ > 0 ? 0 : -1;
  }

  // It has a head start: the recipes that it begins before this are named by inference.
  void probe_running_make(const kt_header& header, const kt_exec& file, const Executed& executed) {
    if (!use_uprobes_ || !seen_makes_.emplace(file.device, file.inode).second) return;
    try {
      makes_.attach("/proc/" + std::to_string(header.pid) + "/exe");
      if (!executed.other_root && executed.path.starts_with('/')) makes_.attach(executed.path);
    } catch (const Error& error) {
      refusal_ = std::string(error.what()) + "; its recipes are named by inference";
    }
  }

  Probes probes_;
  MakeProbes makes_;
  EventSink sink_;
  Decoder decoder_;
  Handle<ring_buffer, ring_buffer__free> ring_;
  bool use_uprobes_;
  std::set<std::pair<__u32, __u64>> seen_makes_;
  std::string refusal_, timing_failure_;
  std::exception_ptr failure_;
  int64_t budget_bytes_ = 0;
  int64_t exiting_threads_ = 0;
  bool finishing_ = false;
  std::set<UsageIdentity> sent_meanwhile_;
  int64_t unread_snapshots_ = 0;
};

}  // namespace

Started start_bpf(const Watch& watch, EventSink sink) {
  auto source = std::make_unique<BpfSource>(watch.options, std::move(sink));
  std::string refused;
  try {
    source->probe_makes(watch.makes);
  } catch (const Error& error) {
    if (watch.options.names == Names::uprobe) throw;
    refused = error.what();
  }
  source->follow(watch.command);
  return {std::move(source), refused};
}

}  // namespace ktrace
