#include "capture/ptrace/ptrace_source.h"

#include <sys/eventfd.h>

#include <future>
#include <mutex>
#include <thread>

#include "base/handle.h"
#include "capture/ptrace/tracer.h"

namespace ktrace::capture {
namespace {

constexpr size_t kMaxWaitingBytes = 32 << 20;
constexpr size_t kWakeBytes = 1 << 20;

size_t bytes_of(const Event& event) {
  size_t bytes = sizeof event;
  if (const auto* lookup = std::get_if<LookedUp>(&event.what)) bytes += lookup->path.size();
  if (const auto* files = std::get_if<FilesUsed>(&event.what))
    bytes += sizeof(File) + files->uses[0].file->path.size();
  if (const auto* changed = std::get_if<NameChanged>(&event.what)) bytes += changed->path.size();
  if (const auto* logged = std::get_if<Logged>(&event.what)) bytes += logged->text.size();
  if (const auto* executed = std::get_if<Executed>(&event.what)) {
    for (const std::string& word : executed->argv) bytes += sizeof(std::string) + word.size();
  }
  return bytes;
}

// Shared between the source and the tracing thread, which never waits for the reader.
struct SharedState {
  std::mutex mutex;
  std::optional<Tracer> tracer;
  std::vector<Event> waiting;
  size_t waiting_bytes = 0;
  int64_t dropped = 0, dropped_lookups = 0;
  std::exception_ptr failure;
  Fd wake{eventfd(0, EFD_NONBLOCK | EFD_CLOEXEC)};

  // Half the buffer is reserved for the events that counts and names depend on.
  void push(Event&& event) {
    const bool lookup = std::holds_alternative<LookedUp>(event.what) ||
                        std::holds_alternative<FilesUsed>(event.what) ||
                        std::holds_alternative<NameChanged>(event.what);
    if (waiting_bytes > kMaxWaitingBytes / (lookup ? 2 : 1)) {
      ++(lookup ? dropped_lookups : dropped);
      return;
    }
    const size_t before = std::exchange(waiting_bytes, waiting_bytes + bytes_of(event));
    waiting.push_back(std::move(event));
    if (before <= kWakeBytes && waiting_bytes > kWakeBytes) eventfd_write(wake.get(), 1);
  }
};

// When this thread ends, for any reason, the kernel lets every traced process go on.
void trace(const std::shared_ptr<SharedState>& shared, const WatchRequest& watch, std::promise<void> seized) {
  try {
    shared->tracer.emplace(watch, std::bind_front(&SharedState::push, shared.get()));
  } catch (...) {
    return seized.set_exception(std::current_exception());
  }
  seized.set_value();
  try {
    while (const auto wait_info = shared->tracer->wait()) {
      const std::lock_guard lock(shared->mutex);
      shared->tracer->handle(*wait_info);
    }
  } catch (...) {
    const std::lock_guard lock(shared->mutex);
    shared->failure = std::current_exception();
  }
}

class PtraceSource final : public Source {
 public:
  PtraceSource(const WatchRequest& watch, EventSink sink)
      : sink_(std::move(sink)), build_needs_tracer_(watch.options.seccomp) {
    std::promise<void> seized;
    std::future<void> answer = seized.get_future();
    thread_ = std::jthread(trace, shared_, watch, std::move(seized));
    answer.get();
  }

  ~PtraceSource() override {
    if (!build_needs_tracer_) thread_.detach();
  }

  [[nodiscard]] int wake_descriptor() const override { return shared_->wake.get(); }

  void drain() override { forward(false); }
  void finish() override { forward(true); }

  [[nodiscard]] SourceHealth health() const override {
    const std::lock_guard lock(shared_->mutex);
    SourceHealth health{shared_->tracer->losses(), {}, {}, {}};
    health.lost[Loss::ptrace_backlog] = shared_->dropped;
    health.lost[Loss::lookup_backlog] = shared_->dropped_lookups;
    return health;
  }

 private:
  void forward(bool last) {
    std::unique_lock lock(shared_->mutex);
    if (shared_->failure) std::rethrow_exception(shared_->failure);
    if (last) shared_->tracer->report_live();
    shared_->tracer->poll_memory();
    eventfd_t ignored = 0;
    eventfd_read(shared_->wake.get(), &ignored);
    std::vector<Event> events = std::exchange(shared_->waiting, {});
    shared_->waiting_bytes = 0;
    lock.unlock();
    for (Event& event : events) sink_(std::move(event));
  }

  EventSink sink_;
  bool build_needs_tracer_;
  std::shared_ptr<SharedState> shared_ = std::make_shared<SharedState>();
  std::jthread thread_;
};

}  // namespace

StartedSource start_ptrace(const WatchRequest& watch, EventSink sink) {
  return {std::make_unique<PtraceSource>(watch, std::move(sink))};
}

}  // namespace ktrace::capture
