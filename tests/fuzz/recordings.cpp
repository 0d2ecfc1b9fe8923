// A stored recording is spoilt, and read in every way. It must be reported on, or refused with an Error.
#include <fmt/format.h>

#include <fstream>
#include <sstream>

#include "analyze/diff/diff.h"
#include "analyze/findings/findings.h"
#include "analyze/graph/why.h"
#include "analyze/meta.h"
#include "analyze/overview.h"
#include "analyze/timeline/timeline.h"
#include "analyze/views.h"
#include "base/files.h"
#include "render/diff.h"
#include "render/findings.h"
#include "render/html/page.h"
#include "render/perfetto.h"
#include "render/render.h"
#include "render/warnings.h"
#include "store/catalog.h"
#include "store/format2/packing.h"
#include "store/sqlite.h"
#include "targets.h"

namespace ktrace {

using namespace analyze;
using namespace render;
using namespace store;

namespace {

constexpr const char* kSpoilt = "spoilt.db";

using Cell = std::pair<std::string, std::string>;  // A table and a column.

std::vector<Cell> columns_that_are_read() {
  const Database database(kSpoilt, Database::Use::write);
  std::vector<Cell> cells;
  for (Statement row(database,
                     "SELECT t.name, c.name FROM sqlite_schema t, pragma_table_info(t.name) c "
                     "WHERE t.type = 'table' AND t.name != 'cost' AND (t.name != 'image' OR c.cid < 19)");
       row.step();)
    cells.push_back({std::string(row.text()), std::string(row.text())});
  return cells;
}

// SQLite itself refuses most changes to bytes, so this changes values, and leaves the pages sound.
void change_cells(std::string_view bytes) {
  static const std::vector<Cell> cells = columns_that_are_read();
  const Database database(kSpoilt, Database::Use::write);
  database.execute("PRAGMA synchronous = OFF; PRAGMA journal_mode = OFF");
  while (!bytes.empty()) {
    const auto& [table, column] = cells[take<uint8_t>(bytes) % cells.size()];
    const auto how = take<uint8_t>(bytes);
    Statement change(database, fmt::format("UPDATE OR IGNORE {} SET {} = ? WHERE (rowid - 1) % {} = 0", table,
                                           column, how / 4 + 1));
    if (how % 4 == 0) change.bind(int64_t{take<int8_t>(bytes)});
    if (how % 4 == 1) change.bind(take<int64_t>(bytes) >> take<uint8_t>(bytes) % 64);
    if (how % 4 == 2) change.bind(take_bytes(bytes, take<uint8_t>(bytes)));
    change.step();
  }
}

void spoil(std::string_view bytes) {
  static const std::string sound = read_file(KTRACE_SOURCE_DIR "/tests/golden/format-1.db").value();
  std::string file = sound;
  const bool by_value = take<uint8_t>(bytes) % 4 != 0;
  while (!by_value && !bytes.empty()) {
    const size_t at = take<uint32_t>(bytes) % file.size();
    file[at] = take<char>(bytes);
  }
  std::ofstream(kSpoilt, std::ios::binary) << file;
  change_cells(bytes);
}

// Format 2's checksums stop a spoilt file long before this, but a file can be made to have the right ones.
void unpack_rows(std::string_view bytes) {
  const Database database(kSpoilt, Database::Use::read_alone);
  std::array<std::string, 8> texts;
  for (std::string& text : texts) text = take_bytes(bytes, take<uint8_t>(bytes) % 32);
  StringCache strings([&](Id id) { return texts.at(static_cast<size_t>(id) % texts.size()); });
  format2::Unpacker unpacker(database, strings);
  format2::ImageRow image;
  image.packed_calls = {{take<uint8_t>(bytes)}, {take<uint8_t>(bytes) % 2, texts[0]}, std::string(bytes)};
  switch (image.packed_calls.names.id % 4) {
    case 0:
      unpacker.unpack(format2::ProgramRow{1, 0, std::string(bytes)});
      break;
    case 1:
      unpacker.unpack_calls(image);
      break;
    case 2:
      unpacker.unpack({1, 0, 0, "", image.packed_calls}, [](const Blame& /*blame*/) {});
      break;
    default:
      warning_text(
          unpacker.unpack(format2::WarningRow{1, take<uint8_t>(bytes), std::string(bytes), texts[0]}));
  }
}

void read_in_one_way(const Recordings& recordings, size_t way) {
  std::ostringstream out;
  const auto show = [&](const Table& table) {
    for (const Format& format : formats()) format.write(out, table, {});
  };
  if (way < views().size()) return show(report(recordings, {std::string(views()[way].name)}));
  if (way == views().size()) return show(findings_table(findings(recordings)));
  if (way == views().size() + 1)
    return show(diff_table(diff(recordings, open_recordings({kSpoilt}), {}, {})));
  const auto graphs = std::make_shared<GraphCache>();
  Page page{
      .meta = meta_of(recordings), .timelines = timelines_of(recordings, {}, graphs.get()), .view = "recipe"};
  add_explanations(page.timelines, recordings, graphs);
  page.overview = overview_of(recordings, {}, page.timelines, graphs.get());
  write_page(out, page);
  write_perfetto(out, page.timelines, meta_of(recordings));
}

}  // namespace

void fuzz_recording(std::string_view bytes) {
  const size_t way = take<uint8_t>(bytes) % (views().size() + 5);
  try {
    const bool unpacks = way >= views().size() + 3;
    spoil(unpacks ? "" : bytes);
    if (unpacks) return unpack_rows(bytes);
    read_in_one_way(open_recordings({kSpoilt}), way);
  } catch (const Error& error) {
    require(std::string_view(error.what()).find(kSpoilt) != std::string_view::npos);
  }
}

}  // namespace ktrace
