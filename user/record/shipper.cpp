#include "record/shipper.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <csignal>

#include "base/error.h"
#include "base/handle.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

constexpr auto kPatience = 30s;

// The path is never pasted into the command, so no name can be taken for shell syntax.
std::string with_its_argument(std::string command) {
  constexpr std::array kUses = {"$1", "${1", "$@", "$*"};
  if (std::ranges::any_of(kUses, [&](const char* use) { return command.find(use) != std::string::npos; }))
    return command;
  return command.erase(command.find_last_not_of(" \t\n;") + 1) + R"( "$1")";
}

// Gives an errno. The command has a process group of its own, so that Ctrl-C stops the recorder alone.
int spawn_shell(pid_t& pid, const std::string& command, const std::string& path) {
  posix_spawnattr_t attributes{};
  posix_spawn_file_actions_t actions{};
  posix_spawnattr_init(&attributes);
  posix_spawn_file_actions_init(&actions);
  sigset_t none{};
  sigemptyset(&none);
  posix_spawnattr_setsigmask(&attributes, &none);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK | POSIX_SPAWN_SETPGROUP);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addclosefrom_np(&actions, STDERR_FILENO + 1);
  const std::array<const char*, 6> words = {"sh", "-c", command.c_str(), "sh", path.c_str(), nullptr};
  const int error =
      posix_spawn(&pid, "/bin/sh", &actions, &attributes, const_cast<char* const*>(words.data()), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  return error;
}

}  // namespace

Shipper::Shipper(std::string command)
    : command_(with_its_argument(std::move(command))), thread_(&Shipper::work, this) {}

Shipper::~Shipper() {
  {
    const std::lock_guard lock(mutex_);
    deadline_ = monotonic_now() + kPatience;
    wake_.notify_one();
  }
  thread_.join();
}

void Shipper::ship(std::string path) {
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(path));
  wake_.notify_one();
}

void Shipper::withdraw(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (std::erase(waiting_, path) > 0)
    fail(path, "it was too slow, and the segment was deleted to keep within --max-total");
}

void Shipper::fail(const std::string& path, const std::string& reason) {
  ++failures_;
  say("--on-rotate did not ship " + path + ": " + reason);
}

std::string Shipper::run_on(const std::string& path) {
  if (out_of_time()) return "ktrace was stopping";
  pid_t pid = 0;
  if (const int error = spawn_shell(pid, command_, path))
    return "cannot run /bin/sh: " + describe_errno(error);
  int status = 0;
  for (Nanos nap = 1ms; waitpid(pid, &status, WNOHANG) == 0; nap = std::min<Nanos>(2 * nap, 100ms)) {
    if (out_of_time()) return "it was still running when ktrace stopped";
    std::this_thread::sleep_for(nap);
  }
  if (WIFSIGNALED(status)) return "it died of signal " + std::to_string(WTERMSIG(status));
  return status == 0 ? "" : "it exited " + std::to_string(WEXITSTATUS(status));
}

void Shipper::work() {
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return !waiting_.empty() || deadline_.load() != Nanos::max(); });
    if (waiting_.empty()) return;
    const std::string path = std::move(waiting_.front());
    waiting_.pop_front();
    lock.unlock();
    if (const std::string failure = run_on(path); !failure.empty()) fail(path, failure);
  }
}

}  // namespace ktrace
