#include "store/writer.h"

#include <fmt/format.h>

#include <deque>

#include "base/text.h"
#include "store/format2/graph_packing.h"
#include "store/format2/packing.h"
#include "store/format2/rows.h"

namespace ktrace::store {
namespace {

using namespace format2;

template <typename... Rows>
struct TableList {
  static constexpr std::array kNames = {Rows::kTable...};
  static std::string create_sql() { return (create_table_sql(Rows::kTable, columns_of<Rows>().sql()) + ...); }
};
using AllTables = WithAllRows<TableList>;

// Nothing is synced: that would make the build wait for its own disk, and a killed writer loses nothing
// without it.
Database create_recording(const std::string& path) {
  Database database(path, Database::Use::write);
  database.execute("PRAGMA synchronous = OFF; PRAGMA journal_mode = MEMORY");
  if (database.integer("PRAGMA user_version") != 0) return database;
  database.execute(fmt::format(
      "BEGIN; PRAGMA application_id = {}; PRAGMA user_version = {}; {}{}{}{}{} COMMIT", kApplicationId,
      kFormatVersion, create_manifest_sql(), create_table_sql(kStringTable, kStringColumns),
      create_table_sql(kFileTable, kFileColumns), AllTables::create_sql(), views_sql()));
  return database;
}

}  // namespace

class Writer::Tables {
 public:
  explicit Tables(const Database& database)
      : strings_(database, kStringTable), files_(database, kFileTable), manifest_(database) {
    for (const std::string_view name : AllTables::kNames)
      all_.push_back(&fact_tables_.emplace_back(database, std::string(name)));
    all_.push_back(&strings_.table());
    all_.push_back(&files_.table());
  }

  void put(const Program& program) { put_row(packer_.pack(program)); }
  void put(const Image& image) { put_row(packer_.pack(image)); }
  void put(const BlameSet& set) { put_row(packer_.pack(set)); }
  void put(const FileUse& use) { append_row(file_packer_.pack(use)); }
  void put(const Dependencies& dependencies) { append_row(pack_dependencies(dependencies)); }
  void put(const MemoryCurve& curve) { append_row(pack_memory(curve)); }
  void put(const Job& job) { put_row(JobRow{job}); }
  void put(const Compile& compile) { put_row(CompileRow{compile}); }
  void put(const Package& package) { put_row(PackageRow{package}); }

  // Ends what a transaction writes.
  void put(const Run& run) {
    for (TableWriter* each :
         {&table<RunRow>(), &table<FailureRow>(), &table<LossRow>(), &table<WarningRow>()})
      each->clear();
    put_row(RunRow{1, run, std::string(name_of(run.source)), std::string(name_of(run.detail)),
                   shell_line(run.command), run.measured.bits()});
    if (run.failure) put_row(FailureRow{1, *run.failure, shell_line(run.failure->argv)});
    Id id = 0;
    for (const auto& [loss, events] : run.lost) {
      if (events > 0) put_row(LossRow{++id, static_cast<int64_t>(loss), events});
    }
    for (const Warning& warning : run.warnings) put_row(pack_warning(++id, warning));
    manifest_.write(all_);
  }

  void committed() {
    for (TableWriter* each : all_) each->committed();
    manifest_.committed();
  }

  void rolled_back() {
    for (TableWriter* each : all_) each->rolled_back();
    manifest_.rolled_back();
    strings_.forget();
    files_.forget();
  }

 private:
  template <typename Row>
  TableWriter& table() {
    constexpr auto kPlace = std::ranges::find(AllTables::kNames, Row::kTable) - AllTables::kNames.begin();
    return fact_tables_[kPlace];
  }

  template <typename Row>
  void put_row(Row row) {
    table<Row>().put(encoder_.encode(row));
  }

  template <typename Row>
  void append_row(Row row) {
    row.id = table<Row>().extent().last_id + 1;
    put_row(std::move(row));
  }

  StringTable strings_, files_;
  Packer packer_{strings_};
  FileUsePacker file_packer_{strings_, files_};
  RowEncoder encoder_{strings_};
  ManifestWriter manifest_;
  std::deque<TableWriter> fact_tables_;
  std::vector<TableWriter*> all_;
};

Writer::Writer(const std::string& path, const Run& run)
    : database_(create_recording(path)), tables_(std::make_unique<Tables>(database_)) {
  write({}, run);
  // Only now, so that the file opens even if it is parted from its WAL.
  // The read opens the WAL, by name, before the build has had a chance to delete anything.
  database_.execute("PRAGMA journal_mode = WAL; SELECT 1 FROM run");
}

Writer::~Writer() = default;

void Writer::write(std::span<const Fact> facts, const Run& run) {
  try {
    database_.execute("BEGIN");
    for (const Fact& fact : facts) std::visit([this](const auto& each) { tables_->put(each); }, fact);
    tables_->put(run);
    database_.execute("COMMIT");
    tables_->committed();
  } catch (const Error&) {
    sqlite3_exec(database_.get(), "ROLLBACK", nullptr, nullptr, nullptr);
    tables_->rolled_back();
    throw;
  }
}

// If this fails, for a full disk or a reader in the way, the WAL stays beside the file and is still read.
void Writer::close() {
  sqlite3_exec(database_.get(), "PRAGMA journal_mode = MEMORY", nullptr, nullptr, nullptr);
}

int64_t Writer::bytes() const { return database_.bytes(); }

void Writer::limit_wal(int64_t bytes) {
  database_.execute(fmt::format("PRAGMA wal_autocheckpoint = {}; PRAGMA journal_size_limit = {}",
                                std::max<int64_t>(bytes / database_.integer("PRAGMA page_size"), 1), bytes));
}

}  // namespace ktrace::store
