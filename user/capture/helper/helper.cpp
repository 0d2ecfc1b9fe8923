#include "capture/helper/helper.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <cerrno>

#include "base/error.h"
#include "base/files.h"
#include "capture/start.h"

namespace ktrace::capture {
namespace {

using namespace std::chrono_literals;

constexpr auto kReplyTimeout = 60s;
constexpr size_t kBatchEvents = 1024;
constexpr int kMaxBatchesPerDrain = 64;

// Closes every descriptor but the socket. The helper may outlive ktrace, so it must hold no pipe that
// ktrace's caller waits on.
Fd keep_only(Fd socket) {
  constexpr int kKept = STDERR_FILENO + 1;
  dup2(socket.release(), kKept);
  const int nothing = open("/dev/null", O_RDWR);
  for (int number = 0; number < kKept; ++number) dup2(nothing, number);
  closefrom(kKept + 1);
  return Fd(kKept);
}

void relay_events(Channel& channel, Source& source, Batch& batch) {
  while (!batch.last) {
    std::array<pollfd, 2> watched = {
        {{channel.descriptor(), POLLIN, 0}, {source.wake_descriptor(), POLLIN, 0}}};
    poll(watched.data(), watched.size(), static_cast<int>(kDrainEvery.count()));
    const std::optional<Message> request = channel.receive(0ms);
    const auto* count = request ? std::get_if<CountAllCalls>(&*request) : nullptr;
    if (count != nullptr) source.count_all_calls(count->wanted);
    const bool last = request && count == nullptr;
    last ? source.finish() : source.drain();
    channel.send(Batch{std::exchange(batch.events, {}), source.health(), batch.last = last});
  }
}

class RemoteSource final : public Source {
 public:
  RemoteSource(Fd socket, pid_t child, bool outlives_ktrace, EventSink sink)
      : channel_(std::move(socket)), child_(outlives_ktrace ? 0 : child), sink_(std::move(sink)) {}

  // Waits for the helper to exit, since a ptrace tracer detaches from the build only then.
  ~RemoteSource() override {
    if (child_ == 0) return;
    shutdown(channel_.descriptor(), SHUT_WR);
    try {
      while (channel_.receive(1s)) {
      }
    } catch (const std::exception&) {
      waitpid(child_, nullptr, 0);
    }
  }

  std::string start(const WatchRequest& watch) {
    channel_.send(watch);
    return std::get<Ready>(expect()).uprobes_refused;
  }

  [[nodiscard]] int wake_descriptor() const override { return channel_.descriptor(); }

  void drain() override {
    for (int batches = 0; batches < kMaxBatchesPerDrain; ++batches) {
      auto message = channel_.receive(0ms);
      if (!message) return;
      forward(throw_if_error(std::move(*message)));
    }
  }

  void count_all_calls(bool wanted) override { channel_.send(CountAllCalls{wanted}); }

  void finish() override {
    channel_.send(Finish{});
    while (!forward(expect())) {
    }
  }

  [[nodiscard]] SourceHealth health() const override { return health_; }

 private:
  static Message throw_if_error(Message message) {
    if (const auto* failure = std::get_if<HelperError>(&message))
      throw Error(failure->cause, failure->fix, failure->kind);
    return message;
  }

  Message expect() {
    auto message = channel_.receive(kReplyTimeout);
    if (!message) throw Error("ktrace's helper process does not answer");
    return throw_if_error(std::move(*message));
  }

  // Returns true for the last batch.
  bool forward(Message message) {
    auto& batch = std::get<Batch>(message);
    for (Event& event : batch.events) sink_(std::move(event));
    if (batch.health) health_ = std::move(*batch.health);
    return batch.last;
  }

  Channel channel_;
  pid_t child_;
  EventSink sink_;
  SourceHealth health_;
};

}  // namespace

void serve(Fd socket, const std::function<void(const WatchRequest&)>& check) {
  prctl(PR_SET_NAME, "ktrace-helper");
  raise_priority();
  std::optional<Channel> channel(keep_only(std::move(socket)));
  StartedSource started;
  Batch batch;
  const auto fail = [&](const HelperError& failure) {
    try {
      channel->send(failure);
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): ktrace has gone, which may be the failure
    }
  };
  try {
    const auto watch = std::get<WatchRequest>(channel->receive(kReplyTimeout).value_or(Finish{}));
    check(watch);
    started = start_source(watch, [&](Event&& event) {
      batch.events.push_back(std::move(event));
      if (batch.events.size() >= kBatchEvents)
        channel->send(Batch{std::exchange(batch.events, {}), {}, false});
    });
    channel->send(Ready{started.uprobes_refused});
    relay_events(*channel, *started.source, batch);
  } catch (const Error& error) {
    fail({error.what(), error.fix(), error.kind()});
  } catch (const std::exception& error) {
    fail({std::string("internal error in the helper: ") + error.what(), ""});
  }
  channel.reset();
  started.source.reset();
  _exit(0);
}

StartedSource start_remote(Fd socket, pid_t child, const WatchRequest& watch, EventSink sink) {
  auto source =
      std::make_unique<RemoteSource>(std::move(socket), child, watch.options.seccomp, std::move(sink));
  std::string refused = source->start(watch);
  return {std::move(source), std::move(refused)};
}

StartedSource start_in_child(const WatchRequest& watch, const std::optional<Identity>& identity,
                             EventSink sink) {
  auto [near_end, far_end] = socket_pair(SOCK_STREAM);
  const pid_t child = fork();
  if (child < 0) throw system_error("cannot fork", errno);
  if (child == 0) {
    serve(std::move(far_end), [&](const WatchRequest&) {
      if (identity) become(*identity);
    });
  }
  far_end = Fd();
  return start_remote(std::move(near_end), child, watch, std::move(sink));
}

}  // namespace ktrace::capture
