#include "capture/helper/sudo.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <cstddef>

#include "base/error.h"
#include "base/files.h"
#include "base/identity.h"
#include "capture/helper/helper.h"
#include "capture/procfs/stat.h"

namespace ktrace::capture {
namespace {

constexpr size_t kNameStart = offsetof(sockaddr_un, sun_path) + 1;  // An abstract name follows a NUL.

ucred peer_of(const Fd& socket) {
  ucred peer{0, static_cast<uid_t>(-1), static_cast<gid_t>(-1)};
  socklen_t size = sizeof peer;
  getsockopt(socket.get(), SOL_SOCKET, SO_PEERCRED, &peer, &size);
  return peer;
}

// Returns sudo's wait status. sudo asks for a password on the terminal, and gets none of the build's input.
int run_sudo(std::vector<std::string> words) {
  std::vector<char*> argv;
  argv.reserve(words.size() + 1);
  for (std::string& word : words) argv.push_back(word.data());
  argv.push_back(nullptr);
  posix_spawn_file_actions_t actions{};
  posix_spawn_file_actions_init(&actions);
  posix_spawn_file_actions_addopen(&actions, STDIN_FILENO, "/dev/null", O_RDONLY, 0);
  posix_spawn_file_actions_addopen(&actions, STDOUT_FILENO, "/dev/null", O_WRONLY, 0);
  posix_spawnattr_t attributes{};
  posix_spawnattr_init(&attributes);
  posix_spawnattr_setflags(&attributes, POSIX_SPAWN_SETSIGMASK);  // No signal is blocked.
  pid_t child = 0;
  const int error = posix_spawnp(&child, argv[0], &actions, &attributes, argv.data(), environ);
  posix_spawn_file_actions_destroy(&actions);
  posix_spawnattr_destroy(&attributes);
  if (error != 0) throw system_error("cannot run sudo", error, "install it, or leave out --sudo");
  // The build has not begun, so while sudo waits for a password these signals may simply end ktrace.
  sigset_t ending{}, blocked{};
  for (const int number : {SIGHUP, SIGINT, SIGQUIT, SIGTERM}) sigaddset(&ending, number);
  pthread_sigmask(SIG_UNBLOCK, &ending, &blocked);
  int status = 0;
  waitpid(child, &status, 0);
  pthread_sigmask(SIG_SETMASK, &blocked, nullptr);
  return status;
}

}  // namespace

Fd elevate_helper() {
  const Fd listener(socket(AF_UNIX, SOCK_STREAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0));
  sockaddr_un address{AF_UNIX, {}};
  auto* plain = reinterpret_cast<sockaddr*>(&address);
  socklen_t size = sizeof address;
  // A socket that is bound with no name gets an abstract name from the kernel.
  if (bind(listener.get(), plain, sizeof address.sun_family) != 0 || listen(listener.get(), SOMAXCONN) != 0 ||
      getsockname(listener.get(), plain, &size) != 0) {
    throw system_error("cannot make a socket for the loader", errno);
  }
  const std::string name(address.sun_path + 1, size - kNameStart);
  if (run_sudo({"sudo", "--", read_link("/proc/self/exe"), kLoaderCommand, name}) == 0) {
    // Any user can connect to an abstract socket, so accept only root.
    while (Fd caller{accept4(listener.get(), nullptr, nullptr, SOCK_CLOEXEC)}) {
      if (peer_of(caller).uid == 0) return caller;
    }
  }
  throw Error("sudo did not start the loader",
              "check that you may run ktrace with sudo, or leave out --sudo");
}

void become_loader(const std::string& name) {
  sockaddr_un address{AF_UNIX, {}};
  const size_t length = name.copy(address.sun_path + 1, sizeof address.sun_path - 1);
  Fd connection(socket(AF_UNIX, SOCK_STREAM | SOCK_CLOEXEC, 0));
  if (connect(connection.get(), reinterpret_cast<sockaddr*>(&address),
              static_cast<socklen_t>(kNameStart + length)) != 0)
    throw system_error("cannot reach the ktrace that asked for a loader", errno, "use ktrace --sudo -- CMD");
  const ucred requester = peer_of(connection);
  if (requester.uid != sudo_uid().value_or(getuid())) throw Error("that socket is another user's");

  // sudo's terminal hangs up as we return, perhaps before the child has left it.
  signal(SIGHUP, SIG_IGN);
  const pid_t child = fork();
  if (child < 0) throw system_error("cannot fork", errno);
  if (child > 0) return;
  setsid();
  serve(std::move(connection), [&](const WatchRequest& watch) {
    const auto command = read_stat(watch.command);
    if (!command || command->ppid != requester.pid || watch.scope || watch.kind == SourceKind::ptrace)
      throw Error("the loader watches only a child of the ktrace that asked for it");
  });
}

}  // namespace ktrace::capture
