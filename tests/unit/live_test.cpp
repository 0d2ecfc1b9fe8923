#include <sys/syscall.h>

#include <random>

#include "base/units.h"
#include "capture/bpf/decoder.h"
#include "catch.h"
#include "model/package_totals.h"

namespace ktrace {

using namespace capture;

namespace {

using namespace std::chrono_literals;

Totals one_process() {
  Totals totals;
  totals.processes = 1;
  return totals;
}

}  // namespace

TEST_CASE("times and sizes are read as people write them") {
  const Nanos now = 1'800'000'000s;
  CHECK(parse_duration("1.5") == 1500ms);
  CHECK(parse_duration("10m") == 600s);
  CHECK(parse_time_point("2027-01-15T08:00:00Z", {}) == now);
  CHECK(parse_time_point("2027-01-15 10:00:00.25+02:00", {}) == now + 250ms);
  CHECK(parse_time_point("@1800000000", {}) == now);
  CHECK(parse_time_point("2h", now) == now - 2h);
  CHECK(parse_time_point("2027-01-15 08:30", now).value_or(now) -
            parse_time_point("2027-01-15", now).value_or(now) ==
        510min);
  for (const char* text :
       {"", "5", "2027", "2027-02-30", "2027-01-15x", "15/01/2027", "nans", "infd", "9999999d"})
    CHECK_FALSE(parse_time_point(text, now));
  CHECK(parse_bytes("1.5K") == 1536);
  CHECK(parse_bytes("1.5G") == 1610612736);
  CHECK(parse_bytes("123456789B") == 123456789);
  CHECK(parse_bytes("4GiB") == int64_t{4} << 30);
  CHECK(parse_bytes("64mB") == 64 << 20);
  for (const char* text : {"", "M", "-1", "1X", "1iB", "nan", "99999999999T"}) CHECK_FALSE(parse_bytes(text));
}

TEST_CASE("however snapshots and records interleave, each call is passed on once") {
  std::mt19937 random(3);
  int64_t made = 0, seen = 0, run_seen = 0;
  Decoder decoder({Detail::count, NameMethod::automatic, {}}, {}, [&](Event&& event) {
    seen += std::get<UsageDelta>(event.what).counters[Counter::syscalls].value_or(0);
    run_seen += std::get<UsageDelta>(event.what).counters[Counter::run_ns].value_or(0);
  });
  kt_usage usage{};
  usage.header.type = KT_RECORD_USAGE;
  const auto bytes = [&] { return std::string(reinterpret_cast<const char*>(&usage), bytes_used(usage)); };
  const auto work = [&] {
    if (usage.slots_used == 0 || (usage.slots_used < KT_CALL_SLOTS && random() % 3 == 0))
      usage.slots[usage.slots_used++] = {SYS_read | KT_KEY_USED, 0, 0, 0, 0};
    ++usage.slots[random() % usage.slots_used].calls;
    usage.to.run_ns = static_cast<__u64>(++made);
  };
  const auto send = [&] {
    decoder.decode(bytes());
    usage.from = usage.to;
    usage.slots_used = 0;
    ++usage.sequence;
  };
  for (int step = 0; step < 5000; ++step) {
    const auto choice = random() % 8;
    if (choice < 5) work();
    if (choice == 5) send();
    if (choice == 6) decoder.decode_snapshot(bytes(), false, [] {});
    if (choice == 7) decoder.decode_snapshot(bytes(), false, [&] { work(), send(); });
  }
  send();
  CHECK(seen == made);
  CHECK(run_seen == made);
}

TEST_CASE("a package gets a series when another has long been idle") {
  PackageTotals package_totals(1);
  package_totals.add("a", one_process(), 0min);
  package_totals.add("b", one_process(), 9min);
  package_totals.add("(none)", one_process(), 9min);
  CHECK(package_totals.by_package().size() == 3);
  package_totals.add("b", one_process(), 11min);
  CHECK_FALSE(package_totals.by_package().contains("a"));
  CHECK(package_totals.by_package().at("b").totals.processes == 1);
  CHECK(package_totals.by_package().at("(other)").totals.processes == 1);
}

}  // namespace ktrace
