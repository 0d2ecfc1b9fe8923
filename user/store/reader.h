// Reads the facts of one file, whatever its format. The file may still be growing, or its writer may have
// died. Every call throws an Error if it meets damage.
#pragma once

#include <functional>
#include <memory>

#include "base/error.h"
#include "model/facts.h"
#include "model/run.h"

namespace ktrace::store {

// How much of each image is wanted.
enum class ImageParts : uint8_t {
  sums,  // Not its parent, program, ppid, cwd, calls or readings.
  all,
};

// Whether the faults are wanted too.
enum class FileUseParts : uint8_t { files, all };

// The facts whose highest id can be asked for.
enum class FactKind : uint8_t { image, compile, program, file };

class Reader {
 public:
  Reader() = default;
  Reader(const Reader&) = delete;
  Reader& operator=(const Reader&) = delete;
  virtual ~Reader() = default;

  [[nodiscard]] virtual const std::string& path() const = 0;
  [[nodiscard]] virtual const Run& run() const = 0;

  // These look for damage ahead of time, so that an output need not stop halfway. The first covers, in a
  // small file, the names that a report reads only as it prints each row.
  virtual void check_names() = 0;
  virtual void check_all() = 0;

  // In order of starting, so the continued images come first. It stops when `visit` gives false.
  virtual void for_each_image(ImageParts parts, const std::function<bool(Image&)>& visit) = 0;
  virtual void for_each_job(const std::function<void(const Job&)>& visit) = 0;
  virtual void for_each_package(const std::function<void(const Package&)>& visit) = 0;
  virtual void for_each_blame(const std::function<void(const Blame&)>& visit) = 0;

  // A format that lacks these facts has none. Files come in order of their numbers, which count from 1.
  virtual void for_each_file(const std::function<void(File&&)>& /*visit*/) {}
  virtual void for_each_file_use(FileUseParts /*parts*/,
                                 const std::function<void(StoredFileUse&)>& /*visit*/) {}
  virtual void for_each_dependencies(const std::function<void(const Dependencies&)>& /*visit*/) {}
  virtual void for_each_memory_curve(const std::function<void(MemoryCurve&)>& /*visit*/) {}

  virtual std::optional<Image> image(Id id) = 0;
  virtual std::optional<Compile> compile(Id id) = 0;
  virtual std::optional<Program> program(Id id) = 0;

  // The highest id of that kind, or 0.
  virtual Id last_id(FactKind kind) = 0;
};

// Reads only what is true of the whole file. In place of images, a thinned segment gives sums: by recipe if
// it has those and `sums` asks for them, and otherwise by package run.
std::unique_ptr<Reader> open_reader(const std::string& path, Tier sums = Tier::recipes);

}  // namespace ktrace::store
