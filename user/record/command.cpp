#include "record/command.h"

#include <fcntl.h>
#include <poll.h>
#include <sys/prctl.h>
#include <sys/socket.h>
#include <sys/wait.h>

#include <array>
#include <cerrno>
#include <csignal>
#include <cstdio>
#include <cstdlib>

#include "base/capabilities.h"
#include "base/files.h"
#include "base/text.h"
#include "capture/ptrace/filter.h"

namespace ktrace::record {
namespace {

constexpr size_t kLongestVariable = 128 << 10;
constexpr char kExec = 0;  // The first byte of the last message. Each earlier one is a Preparation.

void send_number(const Fd& channel, int number) { send(channel.get(), &number, sizeof number, MSG_NOSIGNAL); }

std::optional<int> receive_number(const Fd& channel) {
  int number = 0;
  ssize_t got = 0;
  do {
    got = recv(channel.get(), &number, sizeof number, 0);
  } while (got < 0 && errno == EINTR);
  return got == sizeof number ? std::optional(number) : std::nullopt;
}

void switch_user(const Identity& identity) {
  become(identity);
  if (identity.name.empty()) return;
  // sudo has pointed these at root, whose home the build cannot write to.
  setenv("HOME", identity.home.c_str(), 1);
  setenv("USER", identity.name.c_str(), 1);
  setenv("LOGNAME", identity.name.c_str(), 1);
}

// The dynamic loader takes TMPDIR, LD_LIBRARY_PATH and more from a program with file capabilities. /proc
// still has them, and can be read once the capabilities are dropped.
void drop_file_capabilities() {
  if (const int error = drop_capabilities(kEveryCapability))
    throw system_error("cannot drop capabilities", error);
  prctl(PR_SET_DUMPABLE, 1);
  static std::string original = read_file("/proc/self/environ", SIZE_MAX).value_or("");
  if (original.empty()) return;
  static std::vector<char*> variables;
  for (const std::string_view entry : split(original, '\0'))
    variables.push_back(const_cast<char*>(entry.data()));
  variables.push_back(nullptr);
  environ = variables.data();
}

int run_preparation(Preparation step) {
  if (step == Preparation::drop_capabilities) return drop_capabilities(kTracingCapabilities);
  if (step == Preparation::filter_lookups) return capture::install_lookup_filter();
  if (step == Preparation::output_to_stderr) return dup2(STDERR_FILENO, STDOUT_FILENO) < 0 ? errno : 0;
  // Yama would refuse the tracer, which is a sibling. And a change of user makes a process undumpable.
  prctl(PR_SET_PTRACER, getppid());
  return prctl(PR_SET_DUMPABLE, 1) != 0 ? errno : 0;
}

void apply_launch(const Launch& launch) {
  for (const std::string& variable : launch.variables) putenv(const_cast<char*>(variable.c_str()));
  if (launch.output < 0) return;
  const Fd nothing(open("/dev/null", O_RDONLY | O_CLOEXEC));
  if (dup2(nothing.get(), STDIN_FILENO) < 0 || dup2(launch.output, STDOUT_FILENO) < 0 ||
      dup2(launch.output, STDERR_FILENO) < 0)
    throw system_error("cannot redirect the command's output", errno);
}

// PATH is searched here, so that the build's first exec is the one that succeeds.
[[noreturn]] void run_child(const Fd& channel, std::vector<std::string>& argv,
                            const std::optional<Identity>& identity, const Launch& launch) {
  try {
    if (identity) switch_user(*identity);
    if (has_file_capabilities()) drop_file_capabilities();
    apply_launch(launch);
  } catch (const Error& error) {
    say(error);
    _exit(kExitCannotStart);
  }
  const ProgramSearch program = find_program(argv[0]);
  std::vector<char*> pointers;
  pointers.reserve(argv.size() + 1);
  for (std::string& word : argv) pointers.push_back(word.data());
  pointers.push_back(nullptr);
  std::string message(kLongestVariable, '\0');
  send_number(channel, program.error);

  for (;;) {
    // End of file means that ktrace gave up, or died.
    if (recv(channel.get(), message.data(), message.size() - 1, 0) <= 0) _exit(kExitCannotStart);
    if (message[0] == kExec) break;
    send_number(channel, run_preparation(static_cast<Preparation>(message[0])));
  }
  if (message[1] != '\0') putenv(&message[1]);
  execvp(program.path.c_str(), pointers.data());
  send_number(channel, errno);
  _exit(kExitCannotExecute);
}

}  // namespace

void occupy_standard_descriptors() {
  Fd spare;
  do {
    spare.release();
    spare = Fd(open("/dev/null", O_RDWR | O_CLOEXEC));
  } while (spare && spare.get() <= STDERR_FILENO);
}

Command::Command(std::vector<std::string> argv, const std::optional<Identity>& identity, const Launch& launch)
    : argv_(std::move(argv)) {
  occupy_standard_descriptors();
  auto [parent_end, child_end] = socket_pair(SOCK_SEQPACKET);
  socket_ = std::move(parent_end);
  pid_ = fork();
  if (pid_ < 0) throw system_error("cannot fork", errno);
  if (pid_ == 0) {
    socket_ = Fd();
    run_child(child_end, argv_, identity, launch);
  }
  child_end = Fd();
  signal(SIGCHLD, SIG_DFL);  // If SIGCHLD was ignored, there would be no status to wait for.
  const auto number = receive_number(socket_);
  if (number == 0) return;
  kill_child();
  if (number) throw exec_error(*number, false);
  throw Error("the command's process ended before it could be traced");
}

Command::~Command() {
  if (!running_) kill_child();
}

void Command::kill_child() {
  kill(pid_, SIGKILL);
  waitpid(pid_, nullptr, 0);
}

void Command::check_alive() {
  pollfd channel{socket_.get(), POLLIN, 0};
  if (poll(&channel, 1, 0) <= 0) return;
  int status = 0;
  waitpid(pid_, &status, 0);
  running_ = true;  // There is no child left to kill.
  throw Interrupted(status);
}

CommandError Command::exec_error(int number, bool found) const {
  const std::string& name = argv_[0];
  if (number != ENOENT) {
    return {
        system_error("cannot execute " + name, number, "check that it is a program, and that you may run it"),
        kExitCannotExecute};
  }
  if (found) {
    return {Error("cannot execute " + name + ": its interpreter is missing",
                  "check its #! line or its ELF loader"),
            kExitNotFound};
  }
  return {Error(name + ": command not found", "check its spelling and PATH"), kExitNotFound};
}

int Command::prepare(Preparation step) {
  send(socket_.get(), &step, sizeof step, MSG_NOSIGNAL);
  const auto number = receive_number(socket_);
  if (!number) check_alive();
  return number.value_or(EIO);
}

void Command::withhold_capabilities() {
  if (const int error = getuid() != 0 ? prepare(Preparation::drop_capabilities) : 0)
    throw system_error("cannot take ktrace's capabilities from the command", error, "run ktrace with --sudo");
}

void Command::release(const std::string& variable) {
  const std::string message = kExec + variable;
  if (message.size() >= kLongestVariable ||
      send(socket_.get(), message.data(), message.size(), MSG_NOSIGNAL) < 0) {
    check_alive();
    throw Error("the command's process could not be told to start");
  }
  // A successful exec closes the child's end of the socket.
  if (const auto number = receive_number(socket_)) throw exec_error(*number, true);
  running_ = true;
}

void end_as(int wait_status) {
  std::fflush(nullptr);
  if (!WIFSIGNALED(wait_status)) _exit(WEXITSTATUS(wait_status));
  const int number = WTERMSIG(wait_status);
  prctl(PR_SET_DUMPABLE, 0);  // ktrace's core file would replace the command's.
  signal(number, SIG_DFL);
  sigset_t only{};
  sigemptyset(&only);
  sigaddset(&only, number);
  pthread_sigmask(SIG_UNBLOCK, &only, nullptr);
  raise(number);
  _exit(128 + number);  // Process 1 cannot signal itself.
}

}  // namespace ktrace::record
