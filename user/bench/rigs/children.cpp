#include "bench/rigs/children.h"

#include <fcntl.h>
#include <spawn.h>
#include <sys/mman.h>
#include <sys/wait.h>
#include <algorithm>

#include <array>

#include "base/files.h"
#include "base/path.h"
#include "base/text.h"
#include "bench/keeper.h"

namespace ktrace::bench {

Child::Child(const std::function<void()>& work) {
  const pid_t parent = getpid();
  pid_ = must(fork(), "fork");
  if (pid_ > 0) return;
  die_with(parent);
  try {
    work();
  } catch (const std::exception&) {
    _exit(1);
  }
  _exit(0);
}

Child::~Child() {
  kill(pid_, SIGKILL);
  exit_code(pid_);
}

int exit_code(pid_t child) {
  const int status = wait_for(child);
  return WIFEXITED(status) ? WEXITSTATUS(status) : -1;
}

bool fork_and_wait() {
  constexpr int kSign = 42;
  const pid_t child = must(fork(), "fork");
  if (child == 0) _exit(kSign);
  return exit_code(child) == kSign;
}

bool spawn_and_wait(const std::string& program) {
  const std::array<char*, 2> argv = {const_cast<char*>(program.c_str()), nullptr};
  pid_t child = 0;
  if (const int number = posix_spawn(&child, argv[0], nullptr, nullptr, argv.data(), &argv[1]))
    throw system_error("cannot run " + program, number,
                       number == EACCES ? "choose a --dir that is not noexec" : "");
  return exit_code(child) == 0;
}

std::string find_tool(const std::string& name, const std::string& package) {
  const ProgramSearch found = find_program(name);
  if (found.error != 0) throw Error(name + " is not on PATH", "install " + package);
  return absolute_path(read_link("/proc/self/cwd"), found.path);
}

void run_tool(std::vector<std::string> command, const std::string& folder) {
  const Fd output(must(memfd_create("output", MFD_CLOEXEC), "make a memory file"));
  std::vector<char*> argv(command.size() + 1);
  std::ranges::transform(command, argv.begin(), [](std::string& word) { return word.data(); });
  const std::string search = std::getenv("PATH") != nullptr ? std::getenv("PATH") : "/usr/bin:/bin";
  const std::string path = "PATH=" + search, temporary = "TMPDIR=" + folder;
  const std::array<const char*, 3> environment = {path.c_str(), temporary.c_str(), nullptr};
  const pid_t parent = getpid(), child = must(fork(), "fork");
  if (child == 0) {
    die_with(parent);
    dup2(output.get(), STDOUT_FILENO);
    dup2(output.get(), STDERR_FILENO);
    dup2(open("/dev/null", O_RDONLY | O_CLOEXEC), STDIN_FILENO);
    if (chdir(folder.c_str()) == 0) execve(argv[0], argv.data(), const_cast<char**>(environment.data()));
    write_all(STDERR_FILENO, describe_errno(errno));
    _exit(1);
  }
  if (exit_code(child) == 0) return;
  const std::string said = read_file(descriptor_path(output)).value_or("");
  std::string words;
  for (const std::string_view line : split(said, '\n')) words.append(words.empty() ? ": " : " ").append(line);
  throw Error(fmt::format("{} failed{}", base_name(command[0]), elide(printable(words), 200)));
}

}  // namespace ktrace::bench
