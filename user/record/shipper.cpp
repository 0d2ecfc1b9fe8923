#include "record/shipper.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/stat.h>
#include <sys/wait.h>

#include <algorithm>
#include <array>
#include <cerrno>
#include <csignal>

#include "base/error.h"

namespace ktrace::record {
namespace {

using namespace std::chrono_literals;

constexpr auto kShutdownTimeout = 30s;
constexpr auto kWarnAfter = 10min;

void mark_shipped(const std::string& path) {
  struct stat status {};
  if (lstat(path.c_str(), &status) == 0 && S_ISREG(status.st_mode) &&
      fchmodat(AT_FDCWD, path.c_str(), status.st_mode & 0555, AT_SYMLINK_NOFOLLOW) != 0)
    say(system_error("cannot mark " + path + " as shipped, so it may be shipped again", errno));
}

// The path is never pasted into the command, so no name can be taken for shell syntax.
std::string with_path_argument(std::string command) {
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

bool is_unshipped(const std::string& path) {
  struct stat status {};
  return stat(path.c_str(), &status) == 0 && (status.st_mode & S_IWUSR) != 0;
}

Shipper::Shipper(std::string command)
    : command_(with_path_argument(std::move(command))), thread_(&Shipper::ship_until_stopped, this) {}

Shipper::~Shipper() {
  {
    const std::lock_guard lock(mutex_);
    deadline_ = monotonic_now() + kShutdownTimeout;
    wake_.notify_one();
  }
  thread_.join();
}

void Shipper::ship(std::string path) {
  if (!is_unshipped(path)) return;
  const std::lock_guard lock(mutex_);
  waiting_.push_back(std::move(path));
  wake_.notify_one();
}

bool Shipper::withdraw(const std::string& path) {
  const std::lock_guard lock(mutex_);
  if (path == in_flight_ || !is_unshipped(path)) return false;
  std::erase(waiting_, path);
  std::erase(failed_, path);
  return true;
}

void Shipper::fail(const std::string& path, const std::string& reason) {
  ++failures_;
  say("--on-rotate did not ship " + path + ": " + reason);
}

std::string Shipper::run_on(const std::string& path) {
  if (past_deadline()) return "ktrace was stopping";
  pid_t pid = 0;
  if (const int error = spawn_shell(pid, command_, path))
    return "cannot run /bin/sh: " + describe_errno(error);
  int status = 0;
  Nanos next_warning = monotonic_now() + kWarnAfter;
  for (Nanos delay = 1ms; waitpid(pid, &status, WNOHANG) == 0; delay = std::min<Nanos>(2 * delay, 100ms)) {
    if (past_deadline()) return "it was still running when ktrace stopped";
    if (monotonic_now() > next_warning) {
      say("--on-rotate is still running on " + path + ", and later segments wait; give it a timeout");
      next_warning += kWarnAfter;
    }
    std::this_thread::sleep_for(delay);
  }
  if (WIFSIGNALED(status)) return "it died of signal " + std::to_string(WTERMSIG(status));
  return status == 0 ? "" : "it exited " + std::to_string(WEXITSTATUS(status));
}

void Shipper::ship_until_stopped() {
  for (;;) {
    std::unique_lock lock(mutex_);
    wake_.wait(lock, [&] { return !waiting_.empty() || deadline_.load() != Nanos::max(); });
    if (waiting_.empty()) return;
    const std::string path = std::move(waiting_.front());
    waiting_.pop_front();
    if (!is_unshipped(path)) continue;
    in_flight_ = path;
    lock.unlock();
    const std::string failure = run_on(path);
    lock.lock();
    in_flight_.clear();
    if (failure.empty()) {
      mark_shipped(path);
      std::ranges::move(std::exchange(failed_, {}), std::back_inserter(waiting_));
    } else {
      fail(path, failure);
      failed_.push_back(path);
    }
  }
}

}  // namespace ktrace::record
