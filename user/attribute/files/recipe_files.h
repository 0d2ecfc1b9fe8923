// The files of one recipe, gathered while it runs.
#pragma once

#include <map>
#include <string>
#include <string_view>
#include <vector>

#include "model/events.h"
#include "model/facts.h"

namespace ktrace::attribute {

class RecipeFiles {
 public:
  // Of a use that is a fault, `tool` is the program that had it.
  void add(const FilesUsed::Use& use, const std::string& tool);

  // These take absolute paths.
  void create(std::string path, bool is_directory, uint64_t inode = 0);
  void remove(const std::string& path);
  // Of a folder, this also moves all that the recipe wrote in it.
  void rename(const std::string& from, const std::string& to);

  // Takes over the reads and faults of a set that has left no file.
  void merge(RecipeFiles&& other);

  // The files that the recipe has left behind.
  [[nodiscard]] std::vector<std::string> outputs() const;
  // Whether the recipe left that file or directory behind.
  [[nodiscard]] bool has_made(std::string_view path) const;
  // A measure of the memory that this takes.
  [[nodiscard]] size_t entries() const {
    return read_.size() + executed_.size() + names_.size() + faults_.size();
  }

  // Fills in the lists of files and of faults. What the recipe wrote itself does not count as read.
  void move_to(FileUse& use);

 private:
  struct Name {
    SharedFile file;  // Null once it has been removed.
    bool is_directory = false;
    Nanos opened{};  // The modification time that it had once it was open. 0 if not known, or of no interest.
  };

  // True if the recipe has written that path. The probes send a read later than a write, so only the times
  // tell whether it was of an older version.
  bool is_own(const File& read);
  void limit_repeats();
  std::vector<SharedFile> take_inputs(std::vector<SharedFile>& files);

  std::vector<SharedFile> read_, executed_;
  bool compared_ = false;
  size_t distinct_reads_ = 0;                       // When repeats were last dropped.
  std::map<std::string, Name, std::less<>> names_;  // All that the recipe ever wrote.
  std::map<std::pair<std::string, const File*>, FileUse::Faults> faults_;
};

}  // namespace ktrace::attribute
