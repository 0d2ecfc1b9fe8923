// A command may name a file that it has yet to make, as `tool -o NEW` does. That word is masked at the exec,
// and is put back if the process touches the path, or if the path exists when the process ends.
#pragma once

#include "attribute/masking/masker.h"
#include "track/kept_program.h"

namespace ktrace::attribute {

class LatePaths {
 public:
  LatePaths() = default;
  // `cwd` has the same meaning as in Masker::mask_command.
  LatePaths(std::span<const std::string> whole, const track::PackedWords& masked, std::string cwd);

  // Records that the process used `path`, exactly as it passed the path to the kernel.
  void touched(std::string_view path);

  // Returns `program` with the words that proved to be paths restored, or nothing if there are none.
  [[nodiscard]] std::optional<Program> restored(const track::KeptProgram& program,
                                                const Masker& masker) const;

 private:
  struct Word {
    size_t index = 0, start = 0;  // The word was masked from `start` on.
    std::string path;
    bool touched = false;
  };

  std::vector<Word> words_;
  std::string cwd_;
};

}  // namespace ktrace::attribute
