// The packed forms of a recipe's files, its prerequisites and its memory.
//
// Each is a list of numbers, stored as varints: each number's difference from the one before, in zigzag form.
// A file is its id in the table `file`. Most compiles of a project read the same headers, so the files that
// several recipes have read are a list of their own, which is stored once for all the recipes that have it.
#pragma once

#include <vector>

#include "store/format2/string_table.h"
#include "store/format2/tables.h"
#include "store/reader.h"
#include "store/string_cache.h"

namespace ktrace::store::format2 {

class FileUsePacker {
 public:
  FileUsePacker(StringTable& strings, StringTable& files) : strings_(strings), files_(files) {}

  FileUseRow pack(const FileUse& use);

 private:
  [[nodiscard]] StringTable::Key key_of(const File& file) const;
  StringTable::Entry use_file(const File& file, const StringTable::Key& key);
  std::string pack_files(const std::vector<SharedFile>& files);

  StringTable &strings_, &files_;
  std::vector<StringTable::Key> keys_;  // Kept between calls only for its memory.
};

DependenciesRow pack_dependencies(const Dependencies& dependencies);
MemoryRow pack_memory(const MemoryCurve& curve);

// These fill in a fact that may be used again. `last_file` is the highest id of a file.
void unpack_file_use(const Database& database, StringCache& strings, Id last_file, const FileUseRow& row,
                     FileUseParts parts, StoredFileUse& use);
void unpack_dependencies(const Database& database, const DependenciesRow& row, Dependencies& dependencies);
void unpack_memory(const Database& database, const MemoryRow& row, MemoryCurve& curve);

}  // namespace ktrace::store::format2
