#include "top/own_recorder.h"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <csignal>
#include <filesystem>

#include "base/files.h"

namespace ktrace::top {
namespace {

void remove_folder(const std::string& folder) {
  std::error_code ignored;
  std::filesystem::remove_all(folder, ignored);
}

// Closes `status_pipe` once the recorder has attached. If the recorder cannot start, writes the error there
// first.
[[noreturn]] void record_for_parent(const record::LiveOptions& options, Fd status_pipe) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  try {
    record::record_live(options, [&](const std::string& /*description*/) {
      // From now on, the parent draws on the terminal.
      dup2(Fd(open("/dev/null", O_WRONLY)).get(), STDERR_FILENO);
      status_pipe = Fd();
    });
  } catch (const Error& error) {
    write_all(status_pipe.get(), std::string(error.what()) + '\0' + error.fix());
  } catch (const std::exception& error) {
    write_all(status_pipe.get(), std::string(error.what()) + '\0');
  }
  remove_folder(options.folder.path);
  _exit(0);
}

}  // namespace

OwnRecorder::OwnRecorder(record::LiveOptions options) {
  const char* temporary = std::getenv("TMPDIR");
  folder_ = std::string(temporary != nullptr ? temporary : "/tmp") + "/ktrace-top-XXXXXX";
  std::array<int, 2> ends{};
  if (pipe2(ends.data(), O_CLOEXEC) != 0 || mkdtemp(folder_.data()) == nullptr)
    throw system_error("cannot create " + folder_, errno, "set TMPDIR to a folder that you can write to");
  const Fd status_pipe(ends[0]);
  Fd write_end(ends[1]);
  options.folder = {.path = folder_, .total_bytes = 256 << 20};
  options.segment_time = std::chrono::seconds(20);
  child_ = fork();
  if (child_ == 0) record_for_parent(options, std::move(write_end));
  const int number = errno;
  write_end = Fd();
  const std::string failure = read_all(status_pipe, SIZE_MAX).value_or("");
  if (child_ > 0 && failure.empty()) return;
  remove_folder(folder_);
  if (child_ < 0) throw system_error("cannot start a recorder", number);
  throw Error(failure.substr(0, failure.find('\0')), failure.substr(failure.find('\0') + 1));
}

OwnRecorder::~OwnRecorder() {
  kill(child_, SIGTERM);
  waitpid(child_, nullptr, 0);
  remove_folder(folder_);
}

}  // namespace ktrace::top
