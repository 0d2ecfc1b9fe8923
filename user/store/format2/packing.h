// The packed forms of what a row holds a list of: a command's words, an image's calls, and a set of blame.
//
// A command is the line that a shell would need typed, cut at each space. It is stored as the ids of those
// words in decimal, each followed by a space, since SQL must be able to read it. A run of common words, such
// as a compiler's flags, is itself a row of `string` in that form, and a command has its id with a minus
// sign.
//
// A list of calls or of blame is three blobs of varints: what its entries are called; their counts, each
// entry's led by a mask of which of its numbers are not 0; and their times. The first two repeat from one
// process to the next, and are stored once.
//
// An image's readings of CPU time are varints too: for each, how much its age and its time have risen.
#pragma once

#include <deque>
#include <span>

#include "store/format2/string_table.h"
#include "store/format2/tables.h"
#include "store/string_cache.h"

namespace ktrace::store::format2 {

class Packer {
 public:
  explicit Packer(StringTable& strings) : strings_(strings) {}

  ProgramRow pack(const Program& program);
  ImageRow pack(const Image& image);
  BlameRow pack(const BlameSet& set);

 private:
  void cut_into_words(std::span<const std::string> argv);
  void end_run(std::string& list);
  void share(PackedList& list);

  StringTable& strings_;
  // These are kept between calls only for their memory.
  std::vector<StringTable::Key> keys_;
  std::deque<std::string> quoted_;  // `keys_` may point into these.
  std::vector<Id> run_;
  std::string run_text_;
};

WarningRow pack_warning(Id id, const Warning& warning);

class Unpacker {
 public:
  Unpacker(const Database& database, StringCache& strings) : database_(database), strings_(strings) {}

  Program unpack(const ProgramRow& row);
  void unpack_calls(ImageRow& row);
  void unpack_readings(ImageRow& row) const;
  void unpack(const BlameRow& row, const std::function<void(const Blame&)>& visit);
  [[nodiscard]] Warning unpack(const WarningRow& row) const;

 private:
  void append_words(std::string& line, std::string_view ids, bool may_hold_runs);

  std::string bytes_of(const SharedBlob& blob) { return blob.id != 0 ? strings_[blob.id] : blob.own; }
  const std::vector<const Syscall*>& calls_named(const SharedBlob& names);

  const Database& database_;
  StringCache& strings_;
  std::unordered_map<Id, std::vector<const Syscall*>> call_lists_;  // By the id of their names.
};

}  // namespace ktrace::store::format2
