#include "store/thinning.h"

#include <fmt/format.h>

#include "base/files.h"
#include "catch.h"
#include "planted_farm.h"
#include "record/retention.h"
#include "store/summary/column_table.h"
#include "store/summary/layout.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

std::string thin_file(const std::string& path, Tier to, const std::string& next = "") {
  return store::thin({path, to, path + ".new", next});
}

// Each row, without the columns that follow from the graph, which a summary does not have.
std::multiset<Row> rows_without_graph(const Table& table) {
  std::multiset<Row> rows;
  for (size_t index = 0; index < table.size; ++index) {
    Row row = table.row(index);
    for (size_t at = 0; at < row.size(); ++at) {
      if (has_word("after after_edge peak_memory_bytes", table.columns[at].key)) row[at] = {};
    }
    rows.insert(std::move(row));
  }
  return rows;
}

std::string changed_cells(const std::multiset<Row>& rows, const std::multiset<Row>& others) {
  std::string changes = rows.size() == others.size() ? "" : "the count of rows ";
  for (auto row = rows.begin(), other = others.begin(); changes.empty() && row != rows.end();
       ++row, ++other) {
    for (size_t at = 0; at < row->size(); ++at) {
      if ((*row)[at] == (*other)[at]) continue;
      changes += fmt::format("{}: column {} is {}, not {} ", std::get<std::string>(row->at(0)), at,
                             as_number((*row)[at]).value_or(-1), as_number((*other)[at]).value_or(-1));
    }
  }
  return changes;
}

std::vector<std::string> thinning_order(record::RetentionPolicy policy) {
  std::vector<std::string> order;
  while (const auto next = policy.take_next()) order.push_back(next->path);
  return order;
}

}  // namespace

TEST_CASE("thinning any segments changes no row of a view that is kept, and no total of one that is not") {
  const auto seed = GENERATE(1U, 2U, 3U, 4U);
  std::mt19937 random(seed);
  PlantedFarm farm;
  farm.build_at_random(random);
  const std::string folder = farm.record(1s);
  const auto packages = rows_without_graph(report_of(folder, "package"));
  const auto recipes = rows_without_graph(report_of(folder, "recipe"));
  const int64_t calls = column_sum(report_of(folder, "tool"), "syscalls");
  REQUIRE(files_of(folder).size() > 5);

  for (const Tier to : {Tier::recipes, Tier::packages}) {
    const std::vector<std::string> files = files_of(folder);
    for (size_t at = 0; at < files.size(); ++at) {
      if (at > 0 && seed > 1 && random() % 3 == 0) continue;
      thin_file(files[at], to, at + 1 < files.size() ? files[at + 1] : "");
    }
    CHECK(rows_without_graph(report_of(folder, "package")) == packages);
    if (to == Tier::recipes)
      CHECK_THAT(changed_cells(rows_without_graph(report_of(folder, "recipe")), recipes), Catch::Equals(""));
    for (const char* view : {"recipe", "tool", "process", "syscall"}) {
      const Table table = report_of(folder, view);
      CHECK(column_sum(table, "syscalls") == calls);
      CHECK(table.meta.complete);
      const bool is_kept = view == std::string("recipe") && to == Tier::recipes;
      CHECK(column_values(table, "name").contains(std::string(kThinnedRow)) != is_kept);
      CHECK(std::ranges::count(table.meta.warnings, Warning::Kind::thinned, &Warning::kind) ==
            (is_kept ? 0 : 1));
    }
  }
}

TEST_CASE("a child that execs into a package after its segment has ended stays in that package") {
  PlantedFarm farm;
  const ProcessKey child = 2;
  farm.add(child, Forked{kFirstProcess, {}});
  farm.call(child, "read", 7, 1500ms);
  farm.add(
      child,
      Executed{.path = "hammer", .file_name = "", .argv = {"hammer", "recipes/late.toml"}, .variables = {}});
  farm.exit(child);
  const std::string folder = farm.record(1s);
  const auto whole = rows_without_graph(report_of(folder, "package"));
  const std::vector<std::string> files = files_of(folder);
  thin_file(files.at(0), Tier::recipes, files.at(1));
  CHECK(rows_without_graph(report_of(folder, "package")) == whole);
}

TEST_CASE("a segment that a crash left in two tiers counts once, by its finer file") {
  PlantedFarm farm;
  farm.build_package("zlib", 2500ms, 10);
  const std::string folder = farm.record(1s);
  const auto whole = rows_without_graph(report_of(folder, "process"));
  for (const std::string& path : files_of(folder)) {
    const std::string bytes = read_file(path).value();
    thin_file(path, Tier::recipes);
    std::ofstream(path, std::ios::binary) << bytes;
  }
  CHECK(rows_without_graph(report_of(folder, "process")) == whole);
}

TEST_CASE("no change to a summary's bytes, and no cut, goes unnoticed") {
  PlantedFarm farm;
  farm.build_package("zlib", 100ms, 10);
  const std::string path = thin_file(files_of(farm.record(1h)).at(0), Tier::recipes);
  const std::string sound = read_file(path).value();
  for (size_t at = 0; at < sound.size(); at += at < sizeof(store::summary::Header) ? 1U : 7U) {
    std::string changed = sound;
    changed[at] = static_cast<char>(changed[at] ^ 0x10);
    for (const std::string& bytes : {changed, sound.substr(0, at)}) {
      std::ofstream(path, std::ios::binary) << bytes;
      CHECK_THROWS_WITH(store::open_reader(path)->check_all(), Catch::Contains(path));
    }
  }
}

TEST_CASE("a table of columns gives back its rows, and any other bytes give rows or an error") {
  using namespace store::summary;
  std::mt19937_64 random(5);
  std::vector<store::format2::JobRow> jobs(50);
  for (store::format2::JobRow& job : jobs) {
    job.id = static_cast<Id>(random() % 100'000);
    job.name = std::string(random() % 4, static_cast<char>(random() % 3 - 1));
    job.slots = random();
  }
  std::string bytes;
  ColumnWriter::append_table(bytes, jobs);
  const std::string path = "summary";
  std::string_view rest = bytes;
  CHECK(ColumnReader::take_table<store::format2::JobRow>(path, rest) == jobs);
  int refused = 0;
  for (int round = 0; round < 2000; ++round) {
    std::string changed = bytes;
    changed[random() % changed.size()] = static_cast<char>(random());
    rest = changed;
    try {
      ColumnReader::take_table<store::format2::JobRow>(path, rest);
    } catch (const Error& error) {
      refused += error.kind() == ErrorKind::damaged_recording ? 1 : 0;
    }
  }
  CHECK(refused > 0);
}

TEST_CASE("the parts of a folder before and after any time add up to the whole, thinned or not") {
  std::mt19937 random(9);
  PlantedFarm farm;
  farm.build_at_random(random);
  const std::string folder = farm.record(2s);
  thin_file(files_of(folder).at(1), Tier::recipes);
  for (int round = 0; round < 12; ++round) {
    const Nanos time = PlantedFarm::kStart + farm.run.wall / 1000 * (random() % 1000);
    for (const auto& [view, key] :
         {std::pair{"package", "processes"}, {"recipe", "open"}, {"syscall", "syscalls"}}) {
      CHECK(column_sum(report_of(folder, view, {.until = time}), key) +
                column_sum(report_of(folder, view, {.since = time}), key) ==
            column_sum(report_of(folder, view), key));
    }
    CHECK(column_sum(report_of(folder, "syscall", {.since = time}), "syscalls") ==
          column_sum(report_of(folder, "tool", {.since = time}), "syscalls"));
  }
}

TEST_CASE("a period holds a process's work by when it was done, and not by when the process began") {
  PlantedFarm farm;
  const ProcessKey linker = farm.spawn(kFirstProcess, "ld");
  for (int step = 0; step < 400; ++step) farm.call(linker, "read", 1, 10ms);
  farm.run.wall += 60s;
  farm.exit(linker);
  const std::string folder = farm.record(1h);
  const auto reads_since = [&](Nanos time) {
    return column_sum(report_of(folder, "tool", {.since = PlantedFarm::kStart + time}), "syscalls");
  };
  CHECK(reads_since(2s) == 200);
  CHECK(reads_since(2500ms) == 150);
  CHECK(reads_since(6s) == 0);
}

TEST_CASE("the finest tier that is over its share loses its oldest, and what awaits shipping goes last") {
  const auto order_of = [](std::initializer_list<record::StoredSegment> segments) {
    record::RetentionPolicy policy(800);
    for (const record::StoredSegment& segment : segments) policy.add(segment);
    return thinning_order(policy);
  };
  using enum Tier;
  using Order = std::vector<std::string>;
  CHECK(order_of({{"b", processes, 400}, {"a", processes, 400}}).empty());
  CHECK(order_of({{"c", processes, 400}, {"b", processes, 400}, {"a", recipes, 100}}) == Order{"b"});
  CHECK(order_of({{"c", processes, 30}, {"b", recipes, 600}, {"a", packages, 200}}) == Order{"b"});
  CHECK(order_of({{"c", processes, 30}, {"b", recipes, 500}, {"a", packages, 300}}) == Order{"a"});
  CHECK(order_of(
            {{"b", processes, 750, true}, {"d", processes, 10}, {"c", recipes, 10}, {"a", packages, 100}}) ==
        Order{"d", "c", "b"});
}

TEST_CASE("a file's name gives its segment, whatever the host is called") {
  Run run;
  run.host = "a-b.example-20270115T080000Z";
  run.id = "0123456789abcdef";
  run.segment = 1'234'567;
  run.start = PlantedFarm::kStart + 999ms;
  const auto name =
      store::parse_segment_name(store::path_in_tier("/x/" + store::segment_file_name(run), Tier::packages));
  REQUIRE(name);
  CHECK(std::tuple(name->host, name->start, name->number, name->tier) ==
        std::tuple(store::host_in_names(run.host), PlantedFarm::kStart, run.segment, Tier::packages));
  for (const char* other : {"a.db", "---.db", "h-20270115T080000Z-01234567-.db", "h-2027-01234567-1.db",
                            "h-20270115T080000Z-01234567-000001.db-wal", "list.packages"})
    CHECK_FALSE(store::parse_segment_name(other));
}

}  // namespace ktrace
