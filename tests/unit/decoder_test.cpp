#include "capture/bpf/decoder.h"

#include <sys/syscall.h>

#include <array>
#include <cstddef>
#include <random>

#include "capture/bpf/fault_budget.h"
#include "catch.h"
#include "random_text.h"

namespace ktrace {

using namespace capture;

namespace {

using namespace std::string_literals;

struct DecoderFixture {
  std::vector<Event> events;
  Decoder decoder{{Detail::count, NameMethod::automatic, {"WANTED"}}, {}, [this](Event&& event) {
                    events.push_back(std::move(event));
                  }};

  void send(kt_record_type type, const std::string& text, kt_exec exec = {}) {
    kt_event event{};
    event.header.type = static_cast<__u16>(type);
    event.exec = exec;
    decoder.decode(std::string(reinterpret_cast<const char*>(&event), offsetof(kt_event, text)) + text);
  }

  // A thread exits, having made this many calls of access(2). Its last record does not follow.
  void send_exit(__u32 process, __u32 accesses) {
    kt_usage exited{};
    exited.header = {KT_RECORD_USAGE, KT_USAGE_EXIT | KT_USAGE_FINAL, process, process, 0};
    exited.slots[exited.slots_used++] = {SYS_access | KT_KEY_USED, accesses, 0, 0, 0};
    decoder.decode({reinterpret_cast<const char*>(&exited), bytes_used(exited)});
  }
};

}  // namespace

TEST_CASE("an exec's strings are put together, and only the wanted variables are kept") {
  DecoderFixture fixture;
  fixture.send(KT_RECORD_STRINGS, "left over from a lost exec");
  fixture.send(KT_RECORD_STRINGS, "cc\0\0-"s);
  fixture.send(KT_RECORD_STRINGS, "c\0OTHERS=1\0WANTED=2\0"s);
  fixture.send(KT_RECORD_EXEC, "/bin/cc\0gcc-12\0"s, {7, 18, 0, 0});
  const auto& executed = std::get<Executed>(fixture.events.at(0).what);
  CHECK(executed.argv == std::vector<std::string>{"cc", "", "-c"});
  CHECK(executed.variables == std::vector<std::string>{"WANTED=2"});
  CHECK(executed.path == "/bin/cc");
}

TEST_CASE("the probes' own time is taken out of enter-to-exit times, and stated") {
  Costs costs;
  costs.call_added = 100;
  costs.fault_added = 10;
  costs.call_correction = -30;
  costs.fault_correction = 5;
  UsageReader reader(Detail::full, {costs, true});
  kt_usage usage{};
  usage.probe_ns = 7;
  usage.to.faults = 15;
  usage.minor = {2, 2000};
  usage.major = {1, 50000};
  usage.slots_used = 2;
  usage.slots[0] = {SYS_access | KT_KEY_USED, 10, 0, 1000, 40};
  usage.slots[1] = {SYS_wait4 | KT_KEY_USED, 1, 0, 20, 900};
  const Counters counters = reader.read(usage).counters;
  CHECK(counters[Counter::lookup_ns] == 700);
  CHECK(counters[Counter::other_ns] == 0);
  CHECK(counters[Counter::fault_ns] == 14 * 1000 + 50000 + 15 * 5);
  CHECK(counters[Counter::wait_ns] == 40);
  CHECK(counters[Counter::child_wait_ns] == 900);
  CHECK(counters[Counter::overhead_ns] == std::llround(1.75 * (7 + 11 * 100 + 15 * 10)));

  kt_usage untimed{};
  untimed.to.faults = 3;
  CHECK(reader.read(untimed).counters[Counter::fault_ns] == 3 * 1005);
}

TEST_CASE("a total that falls adds no time") {
  kt_usage usage{};
  usage.from.run_ns = usage.from.faults = usage.from.fault_wait_ns = usage.from.samples[0] = 2;
  usage.to.run_ns = usage.to.faults = usage.to.fault_wait_ns = usage.to.samples[0] = 1;
  CHECK(UsageReader(Detail::sampled, {{}, true}).read(usage).counters[Counter::samples] == 0);
  const Counters counters = UsageReader(Detail::full, {{}, true}).read(usage).counters;
  CHECK(counters[Counter::run_ns] == 0);
  CHECK(counters[Counter::fault_ns] == 0);
  CHECK(counters[Counter::wait_ns] == 0);
}

TEST_CASE("time that a hypervisor stole from a thread is in none of its seconds by cause") {
  const Detail detail = GENERATE(Detail::full, Detail::sampled);
  Costs costs;
  costs.sample_period = 1000;
  std::vector<Event> events;
  Decoder decoder({detail, NameMethod::automatic, {}}, {costs, true},
                  [&](Event&& event) { events.push_back(std::move(event)); });
  const auto send = [&](const kt_usage& usage) {
    decoder.decode({reinterpret_cast<const char*>(&usage), bytes_used(usage)});
  };
  // The thread is on a CPU just once, so only its last record can tell that three quarters were stolen.
  kt_usage exited{}, gone{};
  exited.header = {KT_RECORD_USAGE, KT_USAGE_EXIT | KT_USAGE_FINAL, 1, 1, 0};
  exited.to.faults = exited.minor.count = 1;
  exited.minor.cpu_ns = 4000;
  exited.slots[exited.slots_used++] = {SYS_access | KT_KEY_USED, 1, 0, 8000, 50};
  exited.to.samples[KT_CAUSE_LOOKUP] = 8;
  exited.to.samples[KT_CAUSE_FAULT] = 4;
  gone.header = {KT_RECORD_USAGE, KT_USAGE_GONE, 1, 1, 0};
  gone.from = gone.to = exited.to;
  gone.to.samples[KT_CAUSE_EXIT] = 2;
  gone.exit_ns = 2000;
  gone.on_cpu_ns = 16000;
  gone.to.run_ns = gone.charged_ns = 4000;
  send(exited);
  send(gone);
  REQUIRE(events.size() == 3);
  const Counters& counters = std::get<UsageDelta>(events[1].what).counters;
  CHECK(counters[Counter::run_ns] == 4000);
  CHECK(counters[Counter::lookup_ns] == 2000);
  CHECK(counters[Counter::fault_ns] == 1000);
  CHECK(counters[Counter::exit_ns] == 500);
  if (detail == Detail::full) CHECK(counters[Counter::wait_ns] == 50);
}

TEST_CASE("a thread's counts are not lost with its last record") {
  DecoderFixture fixture;
  fixture.send_exit(/*process=*/1, /*accesses=*/3);
  for (const bool last : {false, true}) fixture.decoder.decode_snapshot("", last, [] {});
  REQUIRE(fixture.events.size() == 2);
  CHECK(std::get<UsageDelta>(fixture.events[1].what).counters[Counter::access] == 3);
}

TEST_CASE("the counts of a thread that an exec killed come before that exec") {
  DecoderFixture fixture;
  fixture.send_exit(/*process=*/0, /*accesses=*/3);
  fixture.send(KT_RECORD_EXEC, "/bin/next\0next\0"s);
  REQUIRE(fixture.events.size() == 3);
  CHECK(std::get<UsageDelta>(fixture.events[1].what).counters[Counter::access] == 3);
  CHECK(std::holds_alternative<Executed>(fixture.events[2].what));
}

TEST_CASE("time in the run queue is null where the kernel does not keep it") {
  UsageReader reader(Detail::process, {});
  kt_usage usage{};
  usage.from.queue_ns = 100;
  usage.to.queue_ns = 350;
  CHECK_FALSE(reader.read(usage).counters[Counter::queue_ns]);
  usage.counters_read = 1U << KT_COUNTER_queue_ns;
  CHECK(reader.read(usage).counters[Counter::queue_ns] == 250);
}

TEST_CASE("timing faults keeps to its share of the time, and goes on coming back") {
  FaultBudget budget;
  double spent = 0;
  int restarts = 0;
  constexpr int kSteps = 10000;
  for (int step = 0; step < kSteps; ++step) {
    const bool timing = budget.allows_timing();
    budget.charge(std::chrono::milliseconds(100), timing ? 1e6 : 0);
    spent += timing ? 1e6 : 0;
    restarts += !timing && budget.allows_timing() ? 1 : 0;
  }
  CHECK(spent / (kSteps * 1e8) > 0.0019);
  CHECK(spent / (kSteps * 1e8) < 0.0021);
  CHECK(restarts > kSteps / 10);
}

TEST_CASE("slow faults, which are few and so cheap to time, are not timed more often than fast ones") {
  std::mt19937 random(1);
  FaultBudget budget;
  bool slow = false;
  std::array<int, 2> stretches{};
  for (int step = 0; step < 200'000; ++step) {
    slow ^= random() % 10 == 0;
    const bool was_timing = budget.allows_timing();
    stretches.at(slow ? 1 : 0) += was_timing ? 1 : 0;
    budget.charge(std::chrono::milliseconds(20), !was_timing ? 0 : slow ? 2e4 : 1e6);
  }
  CHECK(stretches[1] < 1.2 * stretches[0]);
  CHECK(stretches[0] < 1.2 * stretches[1]);
}

TEST_CASE("a failed exec is a lookup of that family") {
  DecoderFixture fixture;
  kt_event event{};
  event.header.type = KT_RECORD_LOOKUP;
  event.lookup.role = KT_ROLE_EXEC;
  fixture.decoder.decode({reinterpret_cast<const char*>(&event), offsetof(kt_event, text) + 1});
  CHECK(std::get<LookedUp>(fixture.events.at(0).what).family == Family::exec);
}

TEST_CASE("a directory arrives leaf first") {
  DecoderFixture fixture;
  fixture.send(KT_RECORD_CWD, "lua\0src\0"s);
  fixture.send(KT_RECORD_CWD, "");
  CHECK(std::get<ChangedDirectory>(fixture.events.at(0).what).cwd == "/src/lua");
  CHECK(std::get<ChangedDirectory>(fixture.events.at(1).what).cwd == "/");
}

TEST_CASE("any record is decoded, held for a later one, or counted as lost") {
  RandomText random(6);
  DecoderFixture fixture;
  for (int round = 0; round < 3000; ++round) {
    std::string record = random.word(300) + "..";
    record[0] = static_cast<char>(random.below(KT_RECORD_LOOKUP_SUMS + 2));
    record[1] = 0;
    const auto outcomes = [&] {
      return static_cast<int64_t>(fixture.events.size()) + fixture.decoder.health().lost.begin()->second;
    };
    const int64_t before = outcomes();
    fixture.decoder.decode(record);
    REQUIRE((outcomes() > before || record[0] == KT_RECORD_STRINGS || record[0] == KT_RECORD_CGROUP ||
             record[0] == KT_RECORD_STEP));
  }
}

}  // namespace ktrace
