#include "record/spool.h"

#include <atomic>
#include <future>

#include "analyze/views.h"
#include "catch.h"
#include "planted_build.h"

namespace ktrace {
namespace {

using namespace std::chrono_literals;

constexpr size_t kSmallSpool = 24 << 10;

// Keeps the ids of the images that it stores. Only `failing` may be used before the spool has stopped.
struct ImageList : record::Destination {
  void write(std::span<const Fact> facts, const Run& run) override {
    if (stall.valid()) stall.wait();
    if (failing && !facts.empty()) throw Error("disk full", "free some space");
    for (const Fact& fact : facts) ids.push_back(std::get<Image>(fact).id);
    last_run = run;
  }
  void close() override { closed = true; }

  std::shared_future<void> stall;
  std::atomic<bool> failing = false;
  std::vector<Id> ids;
  Run last_run;
  bool closed = false;
};

Image new_process(Id id) {
  Image image;
  image.id = id;
  image.forked = true;
  return image;
}

// Gives the ids that were accepted.
std::vector<Id> push_processes(record::Spool& spool, Id first, Id count) {
  std::vector<Id> accepted;
  for (Id id = first; id < first + count; ++id) {
    if (spool.push(new_process(id))) accepted.push_back(id);
  }
  return accepted;
}

// Wraps a real destination. From a given time into the recording, so many writes in a row fail.
class Outage : public record::Destination {
 public:
  Outage(record::Destination& real, Nanos from, int failures)
      : real_(real), from_(from), failures_(failures) {}

  void open(const Run& run) override { real_.open(run); }
  void write(std::span<const Fact> facts, const Run& run) override {
    if (run.offset + run.wall >= from_ && failures_-- > 0) throw Error("disk full");
    real_.write(facts, run);
  }
  void close() override { real_.close(); }

 private:
  record::Destination& real_;
  Nanos from_;
  int failures_;
};

}  // namespace

TEST_CASE("a stalled destination never blocks the spool, which counts each fact that it refuses") {
  std::promise<void> resume;
  ImageList destination;
  destination.stall = resume.get_future();
  record::Spool spool(destination, {}, {.max_bytes = kSmallSpool});
  std::vector<Id> accepted = push_processes(spool, 1, 500);
  CHECK(accepted.size() > 10);
  CHECK(accepted.size() < 100);
  CHECK_FALSE(spool.has_room());

  Image stored_before = new_process(1), second_program = new_process(501);
  stored_before.replaces = true;
  second_program.forked = false;
  CHECK(spool.push(stored_before));
  CHECK_FALSE(spool.push(second_program));
  spool.force(new_process(502));
  CHECK(spool.losses() ==
        Losses{{Loss::slow_disk_process, 500 - std::ssize(accepted)}, {Loss::slow_disk, 1}});

  resume.set_value();
  CHECK_FALSE(spool.stop());
  accepted.insert(accepted.end(), {1, 502});
  CHECK(destination.ids == accepted);
  CHECK(destination.closed);
}

TEST_CASE("a spool holds more for a host with many cores, up to a limit") {
  const auto held_for = [](int cores) {
    std::promise<void> resume;
    ImageList destination;
    destination.stall = resume.get_future();
    Run run;
    run.cores = cores;
    record::Spool spool(destination, run, {});
    size_t mebibytes = 0;
    while (spool.push(Program{1, {std::string(1 << 20, 'x')}})) ++mebibytes;
    destination.failing = true;
    resume.set_value();
    spool.stop();
    return mebibytes;
  };
  CHECK(held_for(2) == 12);
  CHECK(held_for(64) == 24);
  CHECK(held_for(1024) == 96);
}

TEST_CASE("a lossless spool waits for a slow destination") {
  ImageList destination;
  destination.stall = std::async(std::launch::async, [] { std::this_thread::sleep_for(50ms); });
  record::Spool spool(destination, {}, {.max_bytes = kSmallSpool, .lossless = true});
  const std::vector<Id> accepted = push_processes(spool, 1, 500);
  CHECK_FALSE(spool.stop());
  CHECK(accepted.size() == 500);
  CHECK(destination.ids == accepted);
}

TEST_CASE("what the spool accepted while writes failed is stored, once, when they work again") {
  ImageList destination;
  destination.failing = true;
  record::Spool spool(destination, {}, {.max_bytes = kSmallSpool, .lossless = true});
  std::vector<Id> accepted = push_processes(spool, 1, 500);
  const Losses refused = {{Loss::unwritable_process, 500 - std::ssize(accepted)}};
  CHECK(spool.losses() == refused);
  spool.commit({});
  CHECK_FALSE(spool.has_room());
  CHECK(spool.write_error());

  destination.failing = false;
  spool.commit({});
  CHECK(spool.has_room());
  CHECK_FALSE(spool.write_error());
  std::ranges::copy(push_processes(spool, 501, 500), std::back_inserter(accepted));
  CHECK(std::string(spool.stop().value().what()) == "disk full");
  CHECK(spool.losses() == refused);
  CHECK(destination.ids == accepted);
}

TEST_CASE("facts that can never be written are counted in the last run") {
  ImageList destination;
  destination.failing = true;
  record::Spool spool(destination, {}, {});
  CHECK(push_processes(spool, 1, 7).size() == 7);
  CHECK(std::string(spool.stop().value().what()) == "disk full; the last 7 events are lost");
  CHECK(destination.ids.empty());
  CHECK(destination.last_run.lost == Losses{{Loss::unwritable_process, 7}});
}

TEST_CASE("through an outage of the disk, each process is either recorded or counted as lost") {
  PlantedBuild build;
  ProcessKey long_lived = 0;
  for (int index = 0; index < 200; ++index) {
    if (index == 65) long_lived = build.recipe("long-lived", "sleep 7");
    build.compile("f" + std::to_string(index), 1, 1);
  }
  build.exit(long_lived);
  replay::PlayOptions options{.schedule = {.calendar_start = 500'000h}, .spool_bytes = kSmallSpool};
  const std::string path = build.new_path();
  std::optional<record::FileDestination> file;
  std::optional<record::SegmentFolder> folder;
  if (GENERATE(false, true)) {
    options.segment_time = 1s;
    folder.emplace(record::FolderOptions{path});
  } else {
    file.emplace(path).file().keep();
  }
  Outage outage(file ? static_cast<record::Destination&>(*file) : *folder, 2s, 6);
  const replay::PlayResult result = build.play_into(outage, options);
  CHECK(result.write_error);

  const store::Recordings played = store::open_recordings({path});
  const Table recipes = analyze::report(played, {"recipe"});
  const int64_t lost = result.totals.lost.at(Loss::unwritable_process);
  CHECK(lost > 20);
  CHECK(recipes.meta.losses == result.totals.lost);
  CHECK(column_sum(recipes, "processes") + lost == 202);
  CHECK_FALSE(recipes.meta.complete);
  // Its name was refused during the outage, and repeated after it.
  CHECK(column_values(recipes, "name").count(std::string("long-lived")) == 1);
}

}  // namespace ktrace
