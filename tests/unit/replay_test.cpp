#include <sys/stat.h>

#include "analyze/views.h"
#include "base/files.h"
#include "catch.h"
#include "planted_build.h"
#include "replay/copy.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

// Half a second, with 3 * 4 * 10 misses.
void plant_ten_compiles(PlantedBuild& build) {
  for (int index = 0; index < 10; ++index) build.compile("f" + std::to_string(index), 3, 4);
}

// Without `after`: only the builders of a wrapped command are taken to be steps of one script.
std::vector<Row> all_rows(const store::Recordings& recordings, const std::string& view) {
  const Table table = analyze::report(recordings, {.view = view, .for_people = true});
  std::vector<Row> rows(table.size);
  for (size_t index = 0; index < table.size; ++index) rows[index] = table.row(index);
  return rows;
}

size_t distinct(const Table& table, std::string_view key) {
  const std::multiset<Value> values = column_values(table, key);
  return std::set<Value>(values.begin(), values.end()).size();
}

std::string refusal_of(const std::string& path) {
  try {
    const replay::Stream stream(path);
  } catch (const Error& error) {
    return std::string(error.what()).substr(path.size());
  }
  return "";
}

}  // namespace

TEST_CASE("a replayed build has its recipes, compiles and blame") {
  PlantedBuild build;
  plant_ten_compiles(build);
  const store::Recordings played = build.play();
  const Table recipes = analyze::report(played, {"recipe"});
  CHECK(recipes.meta.complete);
  CHECK(recipes.meta.wall_s == 0.5);
  CHECK(recipes.size == 11);
  CHECK(column_values(recipes, "name").count(std::string("f7.o")) == 1);
  CHECK(column_sum(recipes, "open_failed") == 120);
  CHECK(column_values(analyze::report(played, {"compile"}), "name").count(std::string("f7.c")) == 1);
  const Table dirs = analyze::report(played, {"dir"});
  CHECK(column_values(dirs, "name") == std::multiset<Value>{std::string("/src/unused0"),
                                                            std::string("/src/unused1"),
                                                            std::string("/src/unused2")});
  CHECK(column_sum(dirs, "misses") == 120);
}

TEST_CASE("copies are distinct, and add up, whether they run in turn or side by side") {
  PlantedBuild build;
  plant_ten_compiles(build);
  for (const auto& [at_once, wall_s] : {std::pair(1, 3.0), {4, 1.0}, {6, 0.5}}) {
    const store::Recordings played = build.play({.schedule = {.copies = 6, .at_once = at_once}});
    const Table recipes = analyze::report(played, {"recipe"});
    CHECK(recipes.meta.wall_s == wall_s);
    // One copy has 11 recipes of one process each, and 120 misses in 3 directories.
    CHECK(recipes.size == 66);
    CHECK(column_sum(recipes, "open_failed") == 720);
    CHECK(distinct(analyze::report(played, {"process"}), "pid") == 66);
    const Table dirs = analyze::report(played, {"dir"});
    CHECK(distinct(dirs, "name") == 18);
    CHECK(column_values(dirs, "origin").count(std::string("-I")) == 18);
    CHECK(column_sum(dirs, "misses") == 720);
  }
}

TEST_CASE("a copy moves the build's own paths, wherever they stand, and no others") {
  const replay::StreamHeader header{.run = {}, .processes = 1, .own_directories = {"/tmp"}};
  const auto moved = [&](const std::string& text) {
    Event event{1, 1, {}, Logged{text}};
    replay::Copy(header, 7).rewrite(event);
    return std::get<Logged>(event.what).text;
  };
  CHECK(moved("/tmp") == "/copy-7/tmp");
  CHECK(moved("cd /tmp/a && cc -I/tmp/b -isystem/tmp/tmp") ==
        "cd /copy-7/tmp/a && cc -I/copy-7/tmp/b -isystem/copy-7/tmp/tmp");
  CHECK(moved("PATH=/tmp/bin:/usr/bin:/tmp") == "PATH=/copy-7/tmp/bin:/usr/bin:/copy-7/tmp");
  for (const char* text : {"/var/tmp/a", "src/tmp/a", "/tmpfs", "-Isrc/tmp", "../tmp"})
    CHECK(moved(text) == text);
}

TEST_CASE("a replay is the same at any speed, and its calendar follows the virtual clock") {
  PlantedBuild build;
  plant_ten_compiles(build);
  replay::PlayOptions options{
      .schedule = {.copies = 3, .at_once = 2, .every = 10s, .calendar_start = 500'000h}};
  const store::Recordings fast = build.play(options);
  options.speed = 200;
  const Nanos began = monotonic_now();
  const store::Recordings paced = build.play(options);
  CHECK(monotonic_now() - began >= 100ms);
  CHECK(all_rows(paced, "process") == all_rows(fast, "process"));
  CHECK(paced[0]->run().wall == 20500ms);
  CHECK(paced[0]->run().start == 500'000h);
}

TEST_CASE("a replay keeps the build's failure, and counts its losses once for each copy") {
  PlantedBuild build;
  build.exit(build.recipe("bad.o", "gcc -c bad.c"), 256);
  build.add(kFirstProcess, Logged{"make: *** [Makefile:3: bad.o] Error 1\n"});
  build.run.wait_status = 512;
  build.run.lost = {{Loss::ring_full, 5}};
  const Meta meta = analyze::report(build.play({.schedule = {.copies = 3}}), {"recipe"}).meta;
  REQUIRE(meta.failure);
  CHECK(meta.failure->recipe == "bad.o");
  CHECK(meta.losses == Losses{{Loss::ring_full, 15}});
}

TEST_CASE("a daemon outlives a single replay, but ends with its copy among several") {
  PlantedBuild build;
  build.work(build.recipe("serve", "daemon"), 1s);
  CHECK(build.play()[0]->run().warnings == Warnings{{Warning::Kind::still_running, {1}}});
  CHECK(build.play({.schedule = {.copies = 2}})[0]->run().warnings.empty());
}

TEST_CASE("segments add up to what one file holds, blame included") {
  PlantedBuild build;
  plant_ten_compiles(build);
  // This one's counts and blame span several segments.
  const ProcessKey slow = build.recipe("slow.o", "gcc -c slow.c -I/src/unused0");
  for (int step = 0; step < 8; ++step) {
    build.look_up(slow, Family::open, "/src/unused0/" + std::to_string(step) + ".h", Outcome::miss);
    build.call(slow, "openat", 1, 250ms, 1);
  }
  build.exit(slow);
  replay::PlayOptions options{
      .schedule = {.copies = 3, .at_once = 2, .every = 130ms, .calendar_start = 500'000h}};
  const store::Recordings whole = build.play(options);
  options.segment_time = 700ms;
  const store::Recordings segments = build.play(options);
  REQUIRE(segments.size() == 1);
  const std::vector<Run>& runs = segments[0]->runs();
  REQUIRE(runs.size() == 8);
  for (size_t index = 0; index < runs.size(); ++index) CHECK(runs[index].start == 500'000h + 700ms * index);
  CHECK(analyze::report(segments, {"recipe"}).meta.complete);
  for (const char* view : {"recipe", "compile", "tool", "syscall", "dir"}) {
    INFO(view);
    CHECK(all_rows(segments, view) == all_rows(whole, view));
  }
}

TEST_CASE("a segment also ends at its size, at the same moment in each replay") {
  PlantedBuild build;
  plant_ten_compiles(build);
  const replay::PlayOptions options{.schedule = {.copies = 12, .calendar_start = 500'000h},
                                    .segment_time = 1h};
  const auto segment_walls = [&] {
    const store::Recordings played = build.play(options, {.path = "", .segment_bytes = 1});
    CHECK(column_sum(analyze::report(played, {"dir"}), "misses") == 1440);
    std::vector<Nanos> walls;
    for (const Run& run : played[0]->runs()) walls.push_back(run.wall);
    return walls;
  };
  const std::vector<Nanos> first = segment_walls();
  CHECK(first.size() > 3);
  CHECK(segment_walls() == first);
}

TEST_CASE("a stream holds no secret, wherever the build put it") {
  PlantedBuild build("make LICENSE=plainword", {"API_TOKEN=env5ecret", "HOME=/home/private"});
  const ProcessKey early = build.recipe("out-late5ecret", "mkdir late5ecret");
  build.add(early, ChangedDirectory{"/src/late5ecret"});
  build.exit(early);
  const ProcessKey curl =
      build.recipe("fetch-env5ecret", "curl --password late5ecret bareword https://u:url5ecret@h/",
                   {"PATH=/env5ecret/bin", "MAKEFLAGS=-j4 -- LICENSE=plainword"});
  build.look_up(curl, Family::open, "cache/bareword", Outcome::miss);
  build.look_up(curl, Family::open, "/etc/env5ecret", Outcome::hit, 1ms);
  build.add(curl, LookedUp{"a", "/src/env5ecret"});
  build.add(curl, FileTouched{true, "url5ecret.log"});
  build.add(curl, ThreadExited{256, "env5ecret"});
  build.add(kFirstProcess, Logged{"make: *** [fetch-env5ecret] Error 1\nany output\n"});
  const std::string bytes = read_file(build.stream_path()).value();
  for (const char* secret : {"5ecret", "plainword", "bareword", "private", "any output"}) {
    INFO(secret);
    CHECK(bytes.find(secret) == std::string::npos);
  }
  for (const char* kept : {"fetch-***", "-j4", "PATH=/***/bin"}) CHECK(bytes.find(kept) != std::string::npos);
  struct stat status {};
  REQUIRE(stat(build.stream_path().c_str(), &status) == 0);
  CHECK((status.st_mode & ACCESSPERMS) == 0600);
}

TEST_CASE("a stream that is cut, changed, or of other event types is refused") {
  PlantedBuild build;
  plant_ten_compiles(build);
  const std::string bytes = read_file(build.stream_path()).value();
  const TemporaryFolder folder;
  const auto flipped = [&](size_t place) {
    std::string changed = bytes;
    changed[place] ^= 1;
    return folder.file("flipped", changed);
  };
  CHECK(refusal_of(build.stream_path()).empty());
  for (const size_t size : {size_t{9}, size_t{40}, bytes.size() / 2, bytes.size() - 1})
    CHECK(refusal_of(folder.file("cut", bytes.substr(0, size))) == " is cut short");
  CHECK(refusal_of(folder.file("empty", "")) == " is not a stream of events");
  CHECK(refusal_of(flipped(0)) == " is not a stream of events");
  CHECK(refusal_of(flipped(8)) == " holds another version of the event types");
  CHECK(refusal_of(flipped(bytes.size() / 2)) == " is damaged");
  CHECK(refusal_of(folder.file("longer", bytes + "x")) == " is damaged");
}

}  // namespace ktrace
