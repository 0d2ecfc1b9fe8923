// Reads one file, also one that is still being written or whose writer died.
#pragma once

#include <functional>
#include <memory>
#include <unordered_map>

#include "model/facts.h"
#include "store/sqlite.h"

namespace ktrace::store {

struct StoredCommand {
  uint64_t hash = 0;
  std::vector<std::string> argv;
};

class Segment {
 public:
  // Reads only what is true of the whole.
  explicit Segment(const std::string& path);

  // Throws if it finds damage.
  void check() const;

  [[nodiscard]] const std::string& path() const { return database_.path(); }
  [[nodiscard]] const Run& run() const { return run_; }

  // In order of starting, so the continued ones come first. It stops when `visit` gives false. Without
  // `whole`, an image has only its tool, job, compile, package, times, marks and counters.
  void for_each_image(bool whole, const std::function<bool(Image&)>& visit);
  void for_each_job(const std::function<void(const Job&)>& visit);
  void for_each_package(const std::function<void(Package&&)>& visit);
  void for_each_blame(const std::function<void(const Blame&)>& visit);

  std::optional<Image> image(Id id);
  std::optional<Compile> compile(Id id);
  std::optional<StoredCommand> command(Id program);

  // The highest id in the table of images, of compiles or of programs.
  [[nodiscard]] Id last_id(const std::string& table) const;

 private:
  void read_run();
  void read_failure();
  void read_image(Statement& row, bool whole, Image& image);
  const std::string& string(Id id);
  void release_memory();

  Database database_;
  Run run_;
  Statement string_, image_, compile_, program_;
  std::unordered_map<Id, std::string> strings_;
  std::unordered_map<Id, const Syscall*> calls_;
};

}  // namespace ktrace::store
