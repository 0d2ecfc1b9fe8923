// Turns events about threads and processes into images.
//
// A child's first exec does not start a new image: what it did since the fork belongs to the program
// that it becomes. Each later exec does. An event about a process whose fork was lost gets an image
// with no parent, so that its counts are kept.
#pragma once

#include <memory>
#include <optional>
#include <unordered_map>

#include "model/events.h"
#include "model/facts.h"
#include "track/kept_program.h"

namespace ktrace::track {

inline constexpr size_t kStoredArgvBytes = 64 << 10;
inline constexpr std::string_view kUnknownTool = "(unknown)";

// Cuts the command to kStoredArgvBytes. True if it was longer.
bool cut_for_storing(std::vector<std::string>& argv);

struct Process {
  Image image;
  std::string cwd;  // The current directory. The image has the one in which it started.
  int threads = 1;
  int exiting_threads = 0;   // Counted in `threads` too.
  bool had_threads = false;  // Its current program has had more than one.
  std::optional<int> wait_status;
  std::shared_ptr<const KeptProgram> program;
  bool changed = true;  // Since the image was last sent to the sink.
  // The fork or the exec came before the current segment, which must not count it.
  bool forked_earlier = false, execed_earlier = false;

  [[nodiscard]] bool is_ended_by(const Event& event) const;
};

class Tracker {
 public:
  // Gives a command as it may be stored. `program` is its base name.
  using Mask = std::function<std::vector<std::string>(const std::string& program, const Executed& executed,
                                                      const std::string& cwd)>;

  Tracker(Nanos origin, FactSink sink, Mask mask)
      : origin_(origin), sink_(std::move(sink)), mask_(std::move(mask)) {}

  // Returns the event's process, or null if the event ended it.
  Process* apply(const Event& event);

  Process* find(ProcessKey key);

  // Sends the program to the sink, where it replaces any with the same id.
  void set_program(Process& process, Program program);

  // Call when the source has just read every live process, so that a report can divide their work in time.
  void note_cpu_readings(Nanos now);

  // Passes on the live images that have changed. Most images end first, and so are written only once.
  void publish_live();

  // Begins a new segment, in which the live images count from `now`. Publish them first.
  void carry_over(Nanos now);
  void repeat_programs() const;

  [[nodiscard]] Nanos origin() const { return origin_; }
  [[nodiscard]] size_t live_processes() const { return processes_.size(); }
  [[nodiscard]] int64_t programs() const { return last_program_; }
  // Programs that an exec replaced before their peak memory had been read.
  [[nodiscard]] int64_t unread_peaks() const { return unread_peaks_; }
  [[nodiscard]] int64_t cut_commands() const { return cut_commands_; }
  // Programs whose arguments were read, but not their directory.
  [[nodiscard]] int64_t unknown_directories() const { return unknown_directories_; }

 private:
  Process& start(const Event& event);
  void fork(Process& child, const Forked& forked);
  void exec(Process& process, const Executed& executed, Nanos time);
  void emit_image(const Process& process, Image image) const;

  Nanos origin_;
  Nanos now_{};  // Of the latest event.
  FactSink sink_;
  Mask mask_;
  std::unordered_map<ProcessKey, Process> processes_;
  Id last_image_ = 0;
  Id last_program_ = 0;
  int64_t cut_commands_ = 0, unread_peaks_ = 0, unknown_directories_ = 0;
};

}  // namespace ktrace::track
