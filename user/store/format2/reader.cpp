#include "base/text.h"
#include "store/format2/graph_packing.h"
#include "store/format2/packing.h"
#include "store/format2/rows.h"
#include "store/formats.h"

namespace ktrace::store {
namespace {

using namespace format2;

template <typename Row>
class TypedTable {
 public:
  TypedTable(const Database& database, const Manifest& manifest, StringCache& strings)
      : table_(database, manifest, Row::kTable), decoder_(database, strings, table_, column_names()) {}

  // Visits each row in order of id. A `visit` that returns a bool stops the scan with false.
  void scan(const auto& visit) {
    Row row;
    table_.scan([&](Cells cells) {
      decoder_.decode(cells, row);
      if constexpr (std::is_void_v<decltype(visit(row))>) {
        visit(row);
        return true;
      } else {
        return visit(row);
      }
    });
  }

  std::optional<Row> find(Id id) {
    std::optional<Row> row;
    if (const Cells cells = table_.find(id); !cells.empty()) decoder_.decode(cells, row.emplace());
    return row;
  }

  [[nodiscard]] const TableReader& untyped() const { return table_; }

 private:
  static const std::vector<std::string_view>& column_names() {
    static const ColumnLister lister = columns_of<Row>();
    return lister.names();
  }

  TableReader table_;
  RowDecoder decoder_;
};

// Each is prepared when it is first needed, since a folder's files are all opened for their runs alone.
template <typename... Rows>
using LazyTables = std::tuple<std::optional<TypedTable<Rows>>...>;

class Format2Reader : public Reader {
 public:
  explicit Format2Reader(Database database) : database_(std::move(database)) { read_run(); }

  [[nodiscard]] const std::string& path() const override { return database_.path(); }
  [[nodiscard]] const Run& run() const override { return run_; }

  void check_names() override {
    constexpr int64_t kLargestChecked = 8 << 20;
    if (database_.bytes() <= kLargestChecked) check(name_tables());
  }

  void check_all() override {
    check(name_tables());
    check(std::array{&table<ImageRow>().untyped(), &table<BlameRow>().untyped(), &table<JobRow>().untyped(),
                     &table<PackageRow>().untyped(), &table<FileUseRow>().untyped(),
                     &table<DependenciesRow>().untyped(), &table<MemoryRow>().untyped(), &file_table()});
  }

  void for_each_image(ImageParts parts, const std::function<bool(Image&)>& visit) override {
    table<ImageRow>().scan([&](ImageRow& row) { return visit(unpacked(row, parts)); });
    database_.release_memory();
  }

  void for_each_job(const std::function<void(const Job&)>& visit) override {
    table<JobRow>().scan(visit);
    strings_.clear();
    database_.release_memory();
  }

  void for_each_package(const std::function<void(const Package&)>& visit) override {
    table<PackageRow>().scan(visit);
  }

  void for_each_blame(const std::function<void(const Blame&)>& visit) override {
    table<BlameRow>().scan([&](const BlameRow& row) { unpacker_.unpack(row, visit); });
    strings_.clear();
    database_.release_memory();
  }

  void for_each_file(const std::function<void(File&&)>& visit) override {
    Id files = 0;
    file_table().scan([&](Cells cells) {
      if (cells.size() < 5 || cells[0].number != ++files) throw database_.damaged("a file is missing");
      visit({std::string(cells[1].bytes), cells[2].is_null() ? std::nullopt : std::optional(cells[2].number),
             static_cast<uint64_t>(cells[3].number), Nanos(cells[4].number)});
      return true;
    });
  }

  void for_each_file_use(FileUseParts parts, const std::function<void(StoredFileUse&)>& visit) override {
    StoredFileUse use;
    table<FileUseRow>().scan([&](const FileUseRow& row) {
      unpack_file_use(database_, strings_, file_table().last_id(), row, parts, use);
      visit(use);
    });
  }

  void for_each_dependencies(const std::function<void(const Dependencies&)>& visit) override {
    Dependencies dependencies;
    table<DependenciesRow>().scan([&](const DependenciesRow& row) {
      unpack_dependencies(database_, row, dependencies);
      visit(dependencies);
    });
  }

  void for_each_memory_curve(const std::function<void(MemoryCurve&)>& visit) override {
    MemoryCurve curve;
    table<MemoryRow>().scan([&](const MemoryRow& row) {
      unpack_memory(database_, row, curve);
      visit(curve);
    });
  }

  std::optional<Image> image(Id id) override {
    auto row = table<ImageRow>().find(id);
    return row ? std::optional(std::move(unpacked(*row, ImageParts::all))) : std::nullopt;
  }

  std::optional<Compile> compile(Id id) override { return table<CompileRow>().find(id); }

  std::optional<Program> program(Id id) override {
    const auto row = table<ProgramRow>().find(id);
    return row ? std::optional(unpacker_.unpack(*row)) : std::nullopt;
  }

  Id last_id(FactKind kind) override {
    if (kind == FactKind::file) return file_table().last_id();
    return kind == FactKind::image     ? table<ImageRow>().untyped().last_id()
           : kind == FactKind::compile ? table<CompileRow>().untyped().last_id()
                                       : table<ProgramRow>().untyped().last_id();
  }

 private:
  template <typename Row>
  TypedTable<Row>& table() {
    auto& table = std::get<std::optional<TypedTable<Row>>>(tables_);
    return table ? *table : table.emplace(database_, manifest_, strings_);
  }

  const TableReader& file_table() {
    return file_table_ ? *file_table_ : file_table_.emplace(database_, manifest_, kFileTable);
  }

  std::array<const TableReader*, 3> name_tables() {
    return {&string_table_, &table<ProgramRow>().untyped(), &table<CompileRow>().untyped()};
  }

  static void check(std::span<const TableReader* const> tables) {
    for (const TableReader* each : tables) each->scan([](Cells /*cells*/) { return true; });
  }

  void read_run() {
    const auto row = table<RunRow>().find(1);
    if (!row) throw database_.damaged("it does not say what was run");
    run_ = row->run;
    run_.source = static_cast<SourceKind>(checked_name(database_, kSourceNames, row->source));
    run_.detail = static_cast<Detail>(checked_name(database_, kDetailNames, row->detail));
    run_.command = split_shell_line(row->command);
    run_.measured = Measures::from_bits(row->measured);
    table<LossRow>().scan([&](const LossRow& loss) { run_.lost[loss_numbered(loss.kind)] += loss.events; });
    table<WarningRow>().scan(
        [&](const WarningRow& warning) { run_.warnings.push_back(unpacker_.unpack(warning)); });
    table<FailureRow>().scan([&](const FailureRow& failed) {
      run_.failure.emplace(failed.failure).argv = split_shell_line(failed.command);
    });
  }

  Image& unpacked(ImageRow& row, ImageParts parts) {
    row.end = row.wall ? std::optional(row.start + *row.wall) : std::nullopt;
    for (size_t bit = 0; bit < kImageMarks.size(); ++bit) row.*kImageMarks[bit] = (row.marks >> bit & 1) != 0;
    if (parts == ImageParts::all) {
      row.cwd = strings_[row.cwd_name];
      unpacker_.unpack_calls(row);
      unpacker_.unpack_readings(row);
    }
    return row;
  }

  Database database_;
  Manifest manifest_ = read_manifest(database_);
  TableReader string_table_{database_, manifest_, kStringTable};
  StringCache strings_{[this](Id id) {
    const Cells cells = string_table_.find(id);
    if (cells.size() < 2) throw database_.damaged("a name is missing");
    return std::string(cells[1].bytes);
  }};
  Unpacker unpacker_{database_, strings_};
  WithAllRows<LazyTables> tables_;
  std::optional<TableReader> file_table_;
  Run run_;
};

}  // namespace

std::unique_ptr<Reader> read_format_2(Database database) {
  return std::make_unique<Format2Reader>(std::move(database));
}

}  // namespace ktrace::store
