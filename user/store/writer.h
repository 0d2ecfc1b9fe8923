// Writes facts into a new recording, a transaction at a time.
#pragma once

#include <span>
#include <unordered_map>

#include "model/facts.h"
#include "store/sqlite.h"

namespace ktrace::store {

class Writer {
 public:
  // `path` must be an empty file, or a recording with no facts.
  Writer(const std::string& path, const Run& run);

  // All or nothing. After a failure it can be called again.
  void write(std::span<const Fact> facts, const Run& run);

  // Folds the log into the file, which then stands alone.
  void close();

  [[nodiscard]] int64_t bytes() const;

  // The log is folded in each time it has grown so large.
  void limit_log(int64_t bytes);

 private:
  static Database create(const std::string& path);
  void put(const Program& program);
  void put(const Image& image);
  void put(const Job& job);
  void put(const Compile& compile);
  void put(const Package& package);
  void put(const Blame& blame);
  void put(const Run& run);
  std::optional<Id> intern(const std::string& text);
  void forget_strings();

  Database database_;
  Statement string_, program_, image_, job_, compile_, package_, blame_;
  // A cache, emptied when it is full: the same text may then get a second id.
  std::unordered_map<std::string, Id> strings_;
  size_t string_bytes_ = 0;
  std::unordered_map<const Syscall*, Id> call_names_;
  Id last_string_ = 0;
};

}  // namespace ktrace::store
