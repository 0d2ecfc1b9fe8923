// Reads a recording, also one that is still being written or whose writer died.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "model/facts.h"
#include "store/sqlite.h"

namespace ktrace {

class Recording {
 public:
  explicit Recording(const std::string& path);

  [[nodiscard]] const std::string& path() const { return database_.path(); }
  [[nodiscard]] const Run& run() const { return run_; }

  // In order of starting. Without `whole`, an image has only its tool, job, compile, times and counters.
  void for_each_image(bool whole, const std::function<void(const Image&)>& visit);
  Image image(Id id);

  // Jobs that are named alike share one object, whose id is its place among such objects.
  // A job that is missing reads as "(none)".
  const Job& job(Id id) const;
  Compile compile(Id id);

  struct Command {
    uint64_t hash = 0;
    std::vector<std::string> argv;
  };
  std::optional<Command> command(Id program);

  void for_each_blame(const std::function<void(const Blame&)>& visit);

 private:
  void read_run();
  void read_jobs();
  void read_image(Statement& row, bool whole, Image& image);
  const std::string& string(Id id);

  Database database_;
  Run run_;
  Statement string_, image_, compile_, program_;
  std::unordered_map<Id, std::string> strings_;
  std::unordered_map<Id, const Syscall*> calls_;
  std::vector<Job> distinct_jobs_;
  std::vector<uint32_t> job_places_;
};

using Recordings = std::vector<std::shared_ptr<Recording>>;

// Each path is a recording, or a folder whose *.db files are.
Recordings open_recordings(const std::vector<std::string>& paths);

}  // namespace ktrace
