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

// It closes `news` once it is attached, and first writes there why if it cannot be.
[[noreturn]] void record_for_parent(const record::LiveOptions& options, Fd news) {
  prctl(PR_SET_PDEATHSIG, SIGTERM);
  try {
    record::record_live(options, [&](const std::string& /*description*/) {
      dup2(Fd(open("/dev/null", O_WRONLY)).get(), STDERR_FILENO);  // The screen is the parent's now.
      news = Fd();
    });
  } catch (const Error& error) {
    write_all(news.get(), std::string(error.what()) + '\0' + error.fix());
  } catch (const std::exception& error) {
    write_all(news.get(), std::string(error.what()) + '\0');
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
  const Fd news(ends[0]);
  Fd theirs(ends[1]);
  options.folder = {.path = folder_, .total_bytes = 256 << 20};
  options.segment_time = std::chrono::seconds(20);
  child_ = fork();
  if (child_ == 0) record_for_parent(options, std::move(theirs));
  const int number = errno;
  theirs = Fd();
  const std::string failure = read_all(news, SIZE_MAX).value_or("");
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
