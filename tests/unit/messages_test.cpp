// make's error messages, as the sources that see writes pass them on. BPF is tried only by root.
#include <sys/wait.h>

#include <filesystem>
#include <fstream>
#include <thread>

#include "capture/helper/helper.h"
#include "capture/start.h"
#include "catch.h"
#include "record/command.h"

namespace ktrace {

using namespace capture;
using namespace record;

namespace {

using Messages = std::vector<std::string>;

// Runs shell commands under one source, in a temporary folder.
class MessageTrial {
 public:
  MessageTrial(SourceKind kind, Detail detail) : kind_(kind), detail_(detail) {
    REQUIRE(mkdtemp(folder_.data()) != nullptr);
  }
  ~MessageTrial() {
    std::error_code ignored;
    std::filesystem::remove_all(folder_, ignored);
  }
  MessageTrial(const MessageTrial&) = delete;
  MessageTrial& operator=(const MessageTrial&) = delete;

  // `input` is the command's standard input.
  [[nodiscard]] Messages logged_by(const std::string& line, const std::string& input) const {
    std::ofstream(folder_ + "/input") << input;
    const std::string script = "cd " + folder_ + "; exec <input >/dev/null 2>errors; " + line;
    Command command({"env", "-i", "PATH=/usr/bin:/bin", "sh", "-c", script}, std::nullopt);
    Messages messages;
    const EventSink sink = [&](const Event& event) {
      if (const auto* logged = std::get_if<Logged>(&event.what)) messages.push_back(logged->text);
    };
    const WatchRequest watch{kind_, {detail_, NameMethod::infer, {}}, command.pid(), {}};
    command.prepare(Preparation::allow_tracing);
    const StartedSource started =
        kind_ == SourceKind::ptrace ? start_in_child(watch, std::nullopt, sink) : start_source(watch, sink);
    command.release("");
    for (; waitpid(command.pid(), nullptr, WNOHANG) == 0; started.source->drain())
      std::this_thread::sleep_for(std::chrono::milliseconds(2));
    started.source->finish();
    return messages;
  }

 private:
  SourceKind kind_;
  Detail detail_;
  std::string folder_ = std::filesystem::temp_directory_path() / "ktrace-test-XXXXXX";
};

TEST_CASE("make's error messages are passed on, and none of its other output") {
  const SourceKind kind = GENERATE(SourceKind::ptrace, SourceKind::bpf);
  const Detail detail = GENERATE(Detail::count, Detail::full);
  if (kind == SourceKind::bpf && geteuid() != 0) return;
  CAPTURE(name_of(kind), name_of(detail));
  const MessageTrial trial(kind, detail);
  const std::string failure = "make: *** [input:2: a] Error 3\n";

  CHECK(trial.logged_by("make -f input; make -f input b; make -i -f input; make -f input 2>/dev/full",
                        "a:\n\techo 'recipe: *** not make' >&2; exit 3\n") ==
        Messages{failure, "make: *** No rule to make target 'b'.  Stop.\n", failure});

  // The copy of the temporary file begins with the recipe's output.
  CHECK(trial.logged_by("make -f input -j2 -O", "a:\n\t@seq 5000 >&2; exit 3\n") == Messages{failure});

  const std::string long_text(2 * kLongestMakeError, 'x');
  CHECK(trial.logged_by("make -f input", "$(error " + long_text + ")\n") ==
        Messages{("input:1: *** " + long_text).substr(0, kLongestMakeError)});

  // The first write is as musl makes it. The last two have the mark too late.
  CHECK(trial.logged_by("ln -s /usr/bin/python3 make && ./make -S -",
                        "import os\n"
                        "os.writev(2, [b'', b'make: *** gathered'])\n"
                        "os.write(2, b'first line\\nmake: *** second')\n"
                        "os.write(2, b'x' * 507 + b': *** ')\n") == Messages{"make: *** gathered"});
}

}  // namespace
}  // namespace ktrace
