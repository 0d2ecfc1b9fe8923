#include <fmt/format.h>
#include <sys/resource.h>

#include <csignal>
#include <random>
#include <sstream>

#include "analyze/findings/findings.h"
#include "analyze/views.h"
#include "attribute/ledger.h"
#include "base/files.h"
#include "base/text.h"
#include "catch.h"
#include "render/findings.h"
#include "render/render.h"
#include "store/catalog.h"
#include "stored_facts.h"

namespace ktrace {
namespace {

constexpr const char* kFormat1Fixture = KTRACE_SOURCE_DIR "/tests/golden/format-1.db";

// Makes facts with every field set, and with the values that a file is most likely to get wrong.
class RandomFacts {
 public:
  explicit RandomFacts(unsigned seed) : random_(seed) {}

  StoredFacts recording(Id images) {
    StoredFacts stored{run(), {}};
    for (Id id = 1; id <= images; ++id) stored.facts.emplace_back(image(id));
    for (Id id = 1; id <= images / 3; ++id) {
      stored.facts.emplace_back(Job{id, text(), text(), static_cast<JobKind>(below(7)),
                                    static_cast<NamedBy>(below(5)), text(), below(9), id / 2});
    }
    stored.facts.emplace_back(Package{3, text(), text(), time(), 256, true});
    // Some ids are missing, as after a loss.
    for (Id id = 1; id <= images; id += below(8) == 0 ? 2 : 1) stored.facts.emplace_back(program(id));
    for (Id id = 1; id <= images / 3; ++id)
      stored.facts.emplace_back(Compile{id, id, text(), text(), text(), text()});
    for (Id id = 1; id <= images / 3; ++id) stored.facts.emplace_back(blame(id));
    for (Id id = 1; id <= images / 3; ++id) stored.facts.emplace_back(file_use(id));
    for (Id id = 1; id <= images / 3; ++id)
      stored.facts.emplace_back(Dependencies{id / 2, below(2) == 0 ? id : -id, {-number(), number(), id}});
    for (Id id = 1; id <= images / 3; ++id)
      stored.facts.emplace_back(
          MemoryCurve{id, 3, {{milliseconds(id), amount()}, {milliseconds(amount()), 0}}});
    return stored;
  }

 private:
  size_t below(size_t limit) { return random_() % limit; }
  Nanos time() { return Nanos(below(size_t{1} << below(50))); }
  int64_t number() { return below(3) == 0 ? 0 : static_cast<int64_t>(random_() >> (1 + below(63))); }

  int64_t amount() { return number() % (int64_t{1} << 40); }
  static std::chrono::milliseconds milliseconds(int64_t count) { return std::chrono::milliseconds(count); }

  std::string text() {
    constexpr std::array kOdd = {"",    " ",        "a  b ", "it's",   "12", "-3",
                                 "1e5", "\xff\x80", "\n",    "(none)", "é"};
    return below(3) == 0 ? kOdd.at(below(kOdd.size())) : fmt::format("/src/{}.c", below(200));
  }

  Run run() {
    Run run;
    run.id = "0123456789abcdef";
    run.segment = 2;
    run.start = std::chrono::hours(500'000);
    run.offset = time();
    run.wall = time();
    run.host = "1";
    run.kernel = "6.1";
    run.cwd = text();
    run.command = {"make", "", text()};
    run.source = SourceKind::ptrace;
    run.detail = Detail::count;
    run.measured = measures_of(run.source, run.detail, false);
    run.rules_version = 2;
    run.cores = 64;
    run.memory_bytes = number();
    run.peak_memory_bytes = number();
    run.peak_memory_time = time();
    run.oom_kills = 2;
    run.wait_status = 512;
    run.failure = {text(), text(), text(), {text(), text()}, 9, false};
    run.costs = {.bare_call = 81.5, .call_added = 3, .call_correction = -0.25};
    run.overhead = time();
    run.finished = run.rotated = true;
    run.lost = {{Loss::ring_full, 7}, {Loss::deleted_process, 1}};
    run.warnings = {{Warning::Kind::stolen_time}, {Warning::Kind::faults_untimed, {-1, 5}, {text(), ""}}};
    return run;
  }

  Image image(Id id) {
    Image image;
    image.id = id;
    for (Id* other : {&image.parent, &image.program, &image.job, &image.compile, &image.package})
      *other = static_cast<Id>(below(9));
    image.pid = static_cast<int>(below(1 << 22));
    image.tool = text();
    image.cwd = text();
    image.start = time();
    if (below(9) != 0) {
      image.ppid = static_cast<int>(below(99));
      image.end = image.start + time();
      image.wait_status = static_cast<int>(below(3));
    }
    for (bool* mark : {&image.forked, &image.execed, &image.partial, &image.continued, &image.oom_killed})
      *mark = below(2) == 0;
    for (size_t index = 0; index < kCounterNames.size(); ++index) {
      if (below(4) != 0) image.counters.add(static_cast<Counter>(index), number());
    }
    for (const char* name : {"(fault)", "close", "openat", "syscall_0x999"}) {
      if (below(2) == 0) image.calls.push_back({&syscall_named(name), number(), number(), time(), -time()});
    }
    return image;
  }

  Program program(Id id) {
    Program program{id, {}, random_()};
    if (below(9) != 0) program.argv = {"cc", "-O2", "-Wall", "-c", text(), "-I.", "-I..", "-g", text()};
    return program;
  }

  // In order of their paths. Most come again in other sets.
  std::vector<SharedFile> files(int64_t most) {
    std::vector<SharedFile> list;
    for (int64_t at = 0; at < most; ++at) {
      const auto size = at % 3 == 0 ? std::nullopt : std::optional(below(9) == 0 ? number() : at);
      if (below(4) != 0)
        list.push_back(
            share({fmt::format("/src/{:02}\xff", at), size, ~static_cast<uint64_t>(at), Nanos(at - 1)}));
    }
    return list;
  }

  FileUse file_use(Id id) {
    FileUse use{id,
                3,
                files(12),
                files(2),
                files(2),
                static_cast<Staleness>(below(4)),
                below(2) == 0,
                files(3),
                Nanos(-number()),
                below(2) == 0};
    std::ranges::reverse(use.changed);
    for (const SharedFile& mapping : files(3))
      use.faults.push_back({text(), mapping, amount(), amount(), time()});
    return use;
  }

  BlameSet blame(Id id) {
    BlameSet set{id, id, 0, text(), {}, below(2) == 0};
    for (size_t count = 1 + below(5); count > 0; --count) {
      set.places.push_back({static_cast<Blame::Kind>(below(4)),
                            text(),
                            text(),
                            {number(), number(), number(), time(), time(), time()}});
    }
    return set;
  }

  std::mt19937_64 random_;
};

// Whether a set is closed is not stored. Files are compared by their addresses, so equal ones are made one.
bool same_facts(StoredFacts one, StoredFacts other) {
  std::map<std::tuple<std::string, std::optional<int64_t>, uint64_t, Nanos>, SharedFile> files;
  const auto unify = [&](SharedFile& file) {
    file = files.try_emplace({file->path, file->size_bytes, file->inode, file->modified}, file).first->second;
  };
  for (StoredFacts* stored : {&one, &other}) {
    for (Fact& fact : stored->facts) {
      if (auto* set = std::get_if<BlameSet>(&fact)) set->closed = true;
      auto* use = std::get_if<FileUse>(&fact);
      if (use == nullptr) continue;
      for (auto* list : {&use->read, &use->executed, &use->written, &use->changed})
        std::ranges::for_each(*list, unify);
      for (FileUse::Faults& faults : use->faults) unify(faults.mapping);
    }
  }
  return one.run == other.run && one.facts == other.facts;
}

// Empty if the file reads as `expected`, or is refused by name.
std::string silent_change(const std::string& path, const StoredFacts& expected, int& refusals) {
  try {
    return same_facts(StoredFacts::read(path), expected) ? "" : "the facts changed";
  } catch (const Error& error) {
    ++refusals;
    return std::string_view(error.what()).find(path) != std::string_view::npos ? "" : error.what();
  }
}

std::string every_report(const std::string& path) {
  const store::Recordings recordings = store::open_recordings({path});
  std::ostringstream out;
  for (const analyze::View& view : analyze::views())
    render::write_json(out, analyze::report(recordings, {std::string(view.name)}), {});
  render::write_json(out, render::findings_table(analyze::findings(recordings)), {});
  return out.str();
}

int64_t query_number(const std::string& path, const std::string& sql) {
  return store::Database(path, store::Database::Use::write).integer(sql);
}

TEST_CASE("every fact comes back from a file as it went in") {
  const TemporaryFolder folder;
  for (unsigned seed = 0; seed < 8; ++seed) {
    const StoredFacts written = RandomFacts(seed).recording(90);
    const std::string path = folder.file(std::to_string(seed), "");
    written.write(path);
    store::open_reader(path)->check_all();
    CHECK(same_facts(StoredFacts::read(path), written));
  }
}

TEST_CASE("the last version of a fact is stored, in whatever transaction each version comes") {
  const TemporaryFolder folder;
  const StoredFacts early = RandomFacts(7).recording(200), other = RandomFacts(8).recording(200);
  const size_t in_a_write = GENERATE(size_t{1}, size_t{50}, size_t{1000});
  StoredFacts expected{early.run, {early.facts.begin(), early.facts.begin() + 200}};
  std::vector<Fact> facts;
  for (size_t index = 0; index < 200; ++index) {
    facts.push_back(early.facts[index]);
    // The new version follows at once, or long after.
    const size_t replaced = index % 2 == 0 ? index : index / 2;
    if (index % 7 == 0) facts.push_back(expected.facts[replaced] = other.facts[replaced]);
  }
  store::Writer writer(folder.file("a", ""), early.run);
  for (size_t at = 0; at < facts.size(); at += in_a_write)
    writer.write(std::span(facts).subspan(at, std::min(in_a_write, facts.size() - at)), early.run);
  writer.close();
  store::open_reader(folder.file("a"))->check_all();
  CHECK(same_facts(StoredFacts::read(folder.file("a")), expected));
}

TEST_CASE("SQL spells each command as a shell would need it typed") {
  const TemporaryFolder folder;
  StoredFacts written = RandomFacts(1).recording(200);
  std::map<Id, std::string> lines;
  for (Fact& fact : written.facts) {
    if (auto* program = std::get_if<Program>(&fact); program != nullptr && program->id < 3) {
      for (int word = 0; word < 1000; ++word) program->argv.push_back(std::to_string(word) + "  x");
    }
    if (auto* image = std::get_if<Image>(&fact)) image->pid = static_cast<int>(image->program = image->id);
    if (const auto* program = std::get_if<Program>(&fact)) lines[program->id] = shell_line(program->argv);
  }
  written.write(folder.file("a", ""));
  REQUIRE(query_number(folder.file("a"), "SELECT count(*) FROM program WHERE words LIKE '%-%'") > 100);
  const store::Database database(folder.file("a"), store::Database::Use::write);
  std::map<Id, std::string> shown;
  for (store::Statement row(database, "SELECT pid, command FROM processes WHERE command NOTNULL");
       row.step();) {
    const Id id = row.integer();
    shown[id] = row.text();
  }
  CHECK(shown == lines);
}

TEST_CASE("format 1's facts give the same reports from format 2") {
  const TemporaryFolder folder;
  StoredFacts::read(kFormat1Fixture).write(folder.file("new.db", ""));
  CHECK(every_report(folder.file("new.db")) == every_report(kFormat1Fixture));
}

// Nothing here checks the file ahead of time, so this is how a large file is read too.
TEST_CASE("no flipped bit changes a fact in silence") {
  const TemporaryFolder folder;
  RandomFacts(2).recording(60).write(folder.file("sound", ""));
  const StoredFacts expected = StoredFacts::read(folder.file("sound"));
  const std::string sound = read_file(folder.file("sound")).value();
  std::mt19937 random(3);  // NOLINT(bugprone-random-generator-seed)
  int refusals = 0;
  for (int flips = 0; flips < 1000;) {
    const size_t at = random() % sound.size();
    // Most of a small file is the unused middle of its pages.
    if (sound.find_first_not_of('\0', at - std::min<size_t>(at, 8)) > at + 8) continue;
    ++flips;
    std::string flipped = sound;
    flipped[at] = static_cast<char>(flipped[at] ^ 1 << random() % 8);
    INFO("byte " << at);
    REQUIRE(silent_change(folder.file("flipped", flipped), expected, refusals).empty());
  }
  CHECK(refusals > 700);
}

TEST_CASE("a change made with SQL is refused, unless it leaves every answer as it was") {
  const TemporaryFolder folder;
  RandomFacts(4).recording(30).write(folder.file("sound", ""));
  const StoredFacts expected = StoredFacts::read(folder.file("sound"));
  const auto refusals_after = [&](const std::string& sql) {
    const std::string path = folder.file("edited", read_file(folder.file("sound")).value());
    store::Database(path, store::Database::Use::write).execute(sql);
    int refusals = 0;
    CHECK(silent_change(path, expected, refusals).empty());
    return refusals;
  };
  for (const char* sql :
       {"UPDATE image SET run_ns = coalesce(run_ns, 0) + 1 WHERE id = 7", "UPDATE image SET ppid = NULL",
        "DELETE FROM image WHERE id = 30", "DELETE FROM program WHERE id = (SELECT min(id) FROM program)",
        "DELETE FROM loss", "DELETE FROM warning WHERE id = 3", "DELETE FROM failure",
        "DELETE FROM blame WHERE id = 2", "UPDATE string SET value = 'x' WHERE id = 1",
        "UPDATE run SET finished = 0", "UPDATE job SET id = id + 100",
        "DELETE FROM manifest WHERE name = 'image'", "ALTER TABLE image RENAME COLUMN io_ns TO oi_ns",
        "DROP VIEW recipes; CREATE VIEW recipes AS SELECT 1"}) {
    INFO(sql);
    CHECK(refusals_after(sql) == 1);
  }
  for (const char* sql : {"VACUUM", "PRAGMA page_size = 1024; VACUUM", "ANALYZE",
                          "CREATE INDEX mine ON image(job)", "CREATE TABLE notes(text)"}) {
    INFO(sql);
    CHECK(refusals_after(sql) == 0);
  }
}

TEST_CASE("a writer that dies leaves its last commit, also once another program has folded the WAL in") {
  const TemporaryFolder folder;
  StoredFacts written = RandomFacts(5).recording(30);
  written.run.finished = written.run.rotated = false;
  store::Writer writer(folder.file("growing", ""), written.run);
  writer.write(written.facts, written.run);
  const std::string left = folder.file("left", read_file(folder.file("growing")).value());
  REQUIRE(std::filesystem::copy_file(folder.file("growing-wal"), left + "-wal"));
  CHECK(same_facts(StoredFacts::read(left), written));
  CHECK(query_number(left, "SELECT count(*) FROM processes") == 30);
  CHECK(!std::filesystem::exists(left + "-wal"));
  CHECK(same_facts(StoredFacts::read(left), written));
}

TEST_CASE("a write that fails can be tried again") {
  const TemporaryFolder folder;
  const StoredFacts written = RandomFacts(6).recording(600);
  store::Writer writer(folder.file("a", ""), written.run);
  const std::span<const Fact> facts = written.facts;
  writer.write(facts.first(5), written.run);

  rlimit usual{};
  getrlimit(RLIMIT_FSIZE, &usual);
  const rlimit full_disk{std::filesystem::file_size(folder.file("a-wal")) + 8192, usual.rlim_max};
  const auto handler = std::signal(SIGXFSZ, SIG_IGN);
  setrlimit(RLIMIT_FSIZE, &full_disk);
  bool failed = false;
  try {
    writer.write(facts.subspan(5), written.run);
  } catch (const Error&) {
    failed = true;
  }
  setrlimit(RLIMIT_FSIZE, &usual);
  std::signal(SIGXFSZ, handler);

  CHECK(failed);
  CHECK(StoredFacts::read(folder.file("a")).facts.size() == 5);
  writer.write(facts.subspan(5), written.run);
  CHECK(same_facts(StoredFacts::read(folder.file("a")), written));
}

TEST_CASE("blame takes the same room however many jobs run at once") {
  constexpr Id kJobs = 60;
  constexpr int kDirs = 400, kHeaders = 4;
  const TemporaryFolder folder;
  const auto stored_at = [&](Id at_once) {
    const std::string path = folder.file(std::to_string(at_once), "");
    store::Writer writer(path, {});
    std::vector<Fact> facts;
    attribute::Ledger ledger([&](Fact&& fact) { facts.push_back(std::move(fact)); });
    Image image;
    for (Id first = 1; first <= kJobs; first += at_once) {
      for (int header = 1; header <= kHeaders; ++header) {
        attribute::LiveJobs live;
        for (image.job = first; image.job < first + at_once; ++image.job) {
          for (int dir = 0; dir < kDirs * header / kHeaders; ++dir)
            ledger.charge(image, {Blame::Kind::dir, std::to_string(dir), kFromInclude}, {.misses = 1});
          if (header < kHeaders) live.emplace(image.job, 0);
        }
        // The more jobs share the cores, the more commits each one lives through.
        if (at_once > 2 || live.empty()) ledger.publish(live);
        writer.write(std::exchange(facts, {}), {});
      }
    }
    writer.close();
    int64_t misses = 0;
    store::open_reader(path)->for_each_blame([&](const Blame& blame) { misses += blame.sums.misses; });
    CHECK(misses == kJobs * kDirs * (kHeaders + 1) / 2);
    return std::array{
        query_number(path, "SELECT count(*) FROM blame"), query_number(path, "SELECT count(*) FROM string"),
        query_number(path, "SELECT sum(length(places) + length(counts) + length(times)) FROM blame")};
  };
  const auto at_2 = stored_at(2);
  CHECK(at_2 == stored_at(30));
  CHECK(at_2[0] == kJobs);
  CHECK(at_2[1] == kDirs + 3);  // With the origin, and one list each of places and of counts.
}

TEST_CASE("no blame is lost or doubled when sets are closed early") {
  std::map<Id, BlameSet> latest;
  size_t places_passed_on = 0;
  attribute::Ledger ledger([&](Fact&& fact) {
    const BlameSet& set = std::get<BlameSet>(fact);
    places_passed_on += set.places.size();
    latest[set.id] = set;
  });
  attribute::LiveJobs live;
  int64_t charged = 0;
  const auto charge = [&](Id job, int dirs) {
    Image image;
    image.job = job;
    live.emplace(job, 0);
    for (int dir = 0; dir < dirs; ++dir, ++charged)
      ledger.charge(image, {Blame::Kind::dir, std::string(200, '/') + std::to_string(dir), ""},
                    {.misses = 1});
  };

  SECTION("one set is too large") { charge(1, 9000); }
  SECTION("all the sets together are too large") {
    for (Id job = 1; job <= 40; ++job) charge(job, 900);
  }
  SECTION("a large set is not rewritten for each small change") {
    charge(1, 2000);
    for (int commit = 0; commit < 50; ++commit) {
      ledger.publish(live);
      charge(1, 4);
    }
    CHECK(places_passed_on < 3 * size_t{2000});
  }
  CHECK(std::ranges::any_of(latest, [](const auto& each) { return each.second.closed; }));
  ledger.publish(live);
  charge(1, 10);
  ledger.publish({});
  int64_t stored = 0;
  for (const auto& [id, set] : latest) {
    for (const BlameSet::Place& place : set.places) stored += place.sums.misses;
  }
  CHECK(stored == charged);
}

}  // namespace
}  // namespace ktrace
