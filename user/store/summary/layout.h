// A summary's file is a header and then three sections, each compressed with zlib: the run; the package runs
// and their sums; and the jobs and their sums, which is empty in the tier `packages`. A report reads only the
// sections that it needs.
//
// A section is a few tables, each stored by columns; see column_table.h. The run, the jobs and the package
// runs have the columns that they have in a whole segment.
#pragma once

#include <array>
#include <bit>
#include <cstdint>
#include <string>

#include "store/format2/tables.h"

namespace ktrace::store::summary {

inline constexpr std::array<char, 12> kMagic = {'k', 't', 'r', 'a', 'c', 'e', ' ', 's', 'u', 'm', 's', '\n'};
inline constexpr uint32_t kVersion = 1;

enum Section : uint8_t { kRunSection, kPackageSection, kRecipeSection, kSections };

struct Header {
  struct Extent {
    uint32_t stored_bytes = 0, plain_bytes = 0;
    uint64_t checksum = 0;  // XXH3, of the stored bytes.
  };

  std::array<char, kMagic.size()> magic = kMagic;
  uint32_t version = kVersion;
  std::array<Extent, kSections> sections{};
};
static_assert(sizeof(Header) == 64 && std::endian::native == std::endian::little);

struct SummaryRunRow : format2::RunRow {};

struct NoteRow {
  uint8_t kind = 0;
  std::vector<int64_t> numbers;
  std::string words;
};

// One sum. `start` is the earliest of its images, and `span` reaches from there to the latest end.
struct SumRow {
  Id job = 0, package = 0;
  Nanos start{}, span{};
  Nanos gaps{};  // The part of `span` in which none was alive.
  int64_t processes = 0, execs = 0, running = 0;
  bool partial = false, continued = false;
  int pid = 0;  // Of the process that decides how a recipe ended, if that ran in another segment too.
  std::optional<int> wait_status{};
  Counters counters{};
};

void summary_columns(auto& io, SummaryRunRow& row) {
  format2::columns(io, static_cast<format2::RunRow&>(row));
  io.value("thinned_unshipped", row.run.thinned_unshipped);
}

void summary_columns(auto& io, format2::LossRow& row) { format2::columns(io, row); }

void summary_columns(auto& io, NoteRow& row) {
  io.value("kind", row.kind);
  io.value("numbers", row.numbers);
  io.value("words", row.words);
}

void summary_columns(auto& io, format2::PackageRow& row) {
  io.rising("id", row.id);
  format2::columns(io, row);
}

void summary_columns(auto& io, format2::JobRow& row) {
  io.rising("id", row.id);
  format2::columns(io, row);
}

void summary_columns(auto& io, SumRow& row) {
  io.rising("job", row.job);
  io.rising("package", row.package);
  io.rising("start_ns", row.start);
  io.value("span_ns", row.span);
  io.value("gaps_ns", row.gaps);
  io.value("processes", row.processes);
  io.value("execs", row.execs);
  io.value("running", row.running);
  io.value("partial", row.partial);
  io.value("continued", row.continued);
  io.value("pid", row.pid);
  io.value("wait_status", row.wait_status);
  io.counters(row.counters);
}

}  // namespace ktrace::store::summary
