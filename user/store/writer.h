// Writes facts into a new recording, a transaction at a time.
#pragma once

#include <memory>
#include <span>

#include "model/facts.h"
#include "model/run.h"
#include "store/sqlite.h"

namespace ktrace::store {

class Writer {
 public:
  // `path` must be an empty file, or a recording with no facts.
  Writer(const std::string& path, const Run& run);
  ~Writer();
  Writer(const Writer&) = delete;
  Writer& operator=(const Writer&) = delete;

  // All or nothing. After a failure it can be called again.
  void write(std::span<const Fact> facts, const Run& run);

  // Folds the WAL into the file, which then stands alone.
  void close();

  [[nodiscard]] int64_t bytes() const;

  // The WAL is folded in each time it has grown so large.
  void limit_wal(int64_t bytes);

 private:
  class Tables;

  Database database_;
  std::unique_ptr<Tables> tables_;
};

}  // namespace ktrace::store
