// A recording in one file.
#pragma once

#include <optional>
#include <string>

#include "record/destination.h"
#include "store/output_file.h"
#include "store/writer.h"

namespace ktrace::record {

class FileDestination : public Destination {
 public:
  // Claims the path. Unless `file().keep()` is called, destruction puts back what was there before.
  explicit FileDestination(const std::string& path) : path_(path), file_(path) {}

  void open(const Run& run) override { writer_.emplace(path_, run); }
  void write(std::span<const Fact> facts, const Run& run) override { writer_->write(facts, run); }
  void close() override {
    writer_->close();
    writer_.reset();
  }

  store::OutputFile& file() { return file_; }

 private:
  std::string path_;
  store::OutputFile file_;
  std::optional<store::Writer> writer_;
};

}  // namespace ktrace::record
