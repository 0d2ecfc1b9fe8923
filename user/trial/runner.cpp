#include "trial/runner.h"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/prctl.h>
#include <sys/wait.h>

#include <cerrno>
#include <filesystem>
#include <thread>

#include "base/files.h"
#include "base/text.h"
#include "store/recording_file.h"
#include "trial/interruption.h"

namespace ktrace::trial {
namespace {

using namespace std::chrono_literals;

RunResult wait_for(pid_t child, Nanos start) {
  forward_interruptions_to(child);
  RunResult result;
  rusage usage{};
  while (wait4(child, &result.wait_status, 0, &usage) < 0) {
    if (errno != EINTR) throw system_error("cannot wait for the command", errno);
  }
  result.wall = monotonic_now() - start;
  result.cpu = cpu_of(usage);
  forward_interruptions_to(0);
  if (interruption() != 0) throw RunInterrupted();
  return result;
}

// Gives the CPU time of the orphans that end within `patience`. mold, for one, links in a child that outlives
// it.
Nanos reap_orphans(Nanos patience) {
  const Nanos deadline = monotonic_now() + patience;
  Nanos cpu{};
  for (;;) {
    rusage usage{};
    const pid_t orphan = wait4(-1, nullptr, WNOHANG, &usage);
    if (orphan < 0 || (orphan == 0 && monotonic_now() >= deadline)) return cpu;
    if (orphan == 0) std::this_thread::sleep_for(2ms);
    cpu += cpu_of(usage);
  }
}

}  // namespace

Runner::Runner(record::SourceRequest source, std::optional<Identity> identity)
    : source_(std::move(source)), identity_(std::move(identity)) {
  record::occupy_standard_descriptors();
  const ScopedFileIdentity acting(identity_);
  const char* parent = std::getenv("TMPDIR");
  folder_ = std::string(parent != nullptr && *parent != '\0' ? parent : "/tmp") + "/ktrace-try-XXXXXX";
  if (mkdtemp(folder_.data()) == nullptr)
    throw system_error("cannot create " + folder_, errno, "point TMPDIR at a folder with room");
  log_ = Fd(open((folder_ + "/log").c_str(), O_CREAT | O_EXCL | O_RDWR | O_APPEND | O_CLOEXEC, 0600));
  failure_ = Fd(memfd_create("failure", MFD_CLOEXEC));
  prctl(PR_SET_CHILD_SUBREAPER, 1);
}

Runner::~Runner() {
  const ScopedFileIdentity acting(identity_);
  std::error_code ignored;
  std::filesystem::remove_all(folder_, ignored);
}

void Runner::begin_run() {
  if (interruption() != 0) throw RunInterrupted();
  reap_orphans(0ms);
  if (ftruncate(log_.get(), 0) != 0)
    throw system_error("cannot write in " + folder_, errno, "point TMPDIR at a folder with room");
}

RunResult Runner::time(const Variant& variant) {
  begin_run();
  try {
    record::Command command(variant.argv, identity_, {variant.variables, log_.get()});
    command.withhold_capabilities();
    const Nanos start = monotonic_now();
    command.release("");
    RunResult result = wait_for(command.pid(), start);
    result.cpu += reap_orphans(200ms);
    return result;
  } catch (const record::CommandError& error) {
    write_all(log_.get(), error.what());
    return {W_EXITCODE(error.exit_code(), 0)};
  }
}

RunResult Runner::record(const Variant& variant) {
  begin_run();
  {
    const ScopedFileIdentity acting(identity_);
    store::remove_recording(recording_path());
  }
  const Nanos start = monotonic_now();
  const pid_t recorder = fork();
  if (recorder < 0) throw system_error("cannot fork", errno);
  if (recorder == 0) become_recorder(variant);
  const RunResult result = wait_for(recorder, start);
  lseek(failure_.get(), 0, SEEK_SET);
  if (const std::string failure = read_all(failure_, 1 << 16).value_or(""); !failure.empty()) {
    const size_t end = failure.find('\0');
    throw Error(failure.substr(0, end), failure.substr(end + 1));
  }
  return result;
}

// The recording keeps what the recorder has to say, so its own messages go to the log too.
void Runner::become_recorder(const Variant& variant) {
  stop_catching_interruptions();
  dup2(log_.get(), STDERR_FILENO);
  int exit_code = record::kExitCannotStart;
  try {
    const record::WrapOptions options{.command = variant.argv,
                                      .output = recording_path(),
                                      .source = source_,
                                      .identity = identity_,
                                      .rules = {},
                                      .launch = {variant.variables, log_.get()}};
    record::end_as(record::wrap(options).wait_status);
  } catch (const record::CommandError& error) {
    say(error);
    exit_code = error.exit_code();
  } catch (const Error& error) {
    say(error);
    write_all(failure_.get(), error.what() + ('\0' + error.fix()));
  } catch (const std::exception& error) {
    say(error.what());
  }
  _exit(exit_code);
}

std::vector<std::string> Runner::last_output() const {
  constexpr off_t kMostBytes = 2048;
  constexpr size_t kMostLines = 8;
  std::string text(kMostBytes, '\0');
  const off_t size = lseek(log_.get(), 0, SEEK_END);
  text.resize(static_cast<size_t>(std::max<ssize_t>(
      pread(log_.get(), text.data(), text.size(), std::max<off_t>(size - kMostBytes, 0)), 0)));
  std::vector<std::string_view> lines = split(text, '\n');
  std::erase(lines, "");
  return {lines.end() - static_cast<ptrdiff_t>(std::min(lines.size(), kMostLines)), lines.end()};
}

}  // namespace ktrace::trial
