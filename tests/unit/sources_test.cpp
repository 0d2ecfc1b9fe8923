// The parsers behind the connector, /proc and the helper process.
#include <fmt/format.h>
#include <linux/connector.h>
#include <linux/netlink.h>
#include <sys/socket.h>
#include <sys/un.h>
#include <sys/wait.h>

#include <csignal>
#include <cstring>
#include <random>

#include "base/error.h"
#include "base/files.h"
#include "capture/connector/cn_proc.h"
#include "capture/connector/subscription.h"
#include "capture/connector/taskstats.h"
#include "capture/helper/channel.h"
#include "capture/helper/helper.h"
#include "capture/helper/sudo.h"
#include "capture/procfs/stat.h"
#include "catch.h"
#include "model/programs.h"

namespace ktrace {

using namespace capture;

namespace {

using namespace std::chrono_literals;

std::string drawn_from(std::mt19937& random, std::string_view alphabet, size_t longest) {
  std::string text(random() % (longest + 1), ' ');
  for (char& c : text) c = alphabet[random() % alphabet.size()];
  return text;
}

template <typename T>
void put(std::string& bytes, size_t at, T value) {
  std::memcpy(&bytes[at], &value, sizeof value);
}

std::pair<Channel, Fd> connected() {
  std::array<int, 2> ends{};
  REQUIRE(socketpair(AF_UNIX, SOCK_STREAM, 0, ends.data()) == 0);
  return {Channel(Fd(ends[0])), Fd(ends[1])};
}

TEST_CASE("a stat line's fields are found after any comm, and a cut line is refused") {
  std::mt19937 random(1);
  std::string numbers;
  for (int field = 4; field <= 52; ++field) numbers += fmt::format(" {}", field);
  for (int round = 0; round < 2000; ++round) {
    const std::string comm = drawn_from(random, "() \nZ1", 15);
    const std::string line = fmt::format("77 ({}) S{}\n", comm, numbers);
    const ProcStat stat = parse_stat(line).value_or(ProcStat{});
    REQUIRE(std::tie(stat.comm, stat.state, stat.ppid, stat.minor_faults, stat.start_ticks,
                     stat.wait_status) == std::tuple(comm, 'S', 4, 10, 22U, 52));
    REQUIRE_FALSE(parse_stat(line.substr(0, random() % line.size())));
  }
}

TEST_CASE("a keyed number is that of the whole key") {
  const std::string text = "Name:\tPid: 1\nPPid:\t7\nPid:\t8\nVmHWM:\t    1234 kB\nrchar: 5\nEmpty:\n";
  CHECK(keyed_number(text, "Pid") == 8);
  CHECK(keyed_number(text, "VmHWM") == 1234);
  CHECK(keyed_number(text, "rchar") == 5);
  for (const char* key : {"Vm", "Name", "Empty", "wchar"}) CHECK_FALSE(keyed_number(text, key));
}

// The offsets are those of the kernel's include/uapi/linux/taskstats.h.
TEST_CASE("taskstats is read by its version and its length") {
  const auto version = GENERATE(as<uint16_t>(), 13, 14, 15, 16, 17);
  const size_t shift = version == 15 ? 48 : 0;
  std::string bytes(600, '\0');
  put(bytes, 0, version);
  put(bytes, 16, uint64_t{3});
  put(bytes, 24, uint64_t{5555});
  put(bytes, 72 + shift, uint64_t{123456});
  bytes.replace(80 + shift, 3, "cc1");
  put(bytes, 128 + shift, uint32_t{42});
  put(bytes, 160 + shift, uint64_t{9});
  put(bytes, 168 + shift, uint64_t{777});
  const ExitTotals totals = parse_taskstats(bytes).value_or(ExitTotals{});
  CHECK(std::tie(totals.thread, totals.comm) == std::tuple(42, "cc1"));
  CHECK(totals.counters[Counter::run_ns] == 123456);
  CHECK(totals.counters[Counter::system_tick_ns] == 9000);
  CHECK(totals.counters[Counter::minor_faults] == 777);
  CHECK(totals.counters[Counter::queue_ns] == 5555);
  CHECK_FALSE(totals.counters[Counter::read_bytes]);
  put(bytes, 16, uint64_t{0});
  CHECK_FALSE(parse_taskstats(bytes).value_or(totals).counters[Counter::queue_ns]);
  for (size_t length = 0; length < 232 + shift; ++length)
    REQUIRE_FALSE(parse_taskstats(bytes.substr(0, length)));
}

TEST_CASE("a connector message is read whole or not at all") {
  constexpr size_t kEvent = NLMSG_HDRLEN + sizeof(cn_msg);
  std::string bytes(kEvent + sizeof(proc_event), '\0');
  put(bytes, NLMSG_HDRLEN, cb_id{CN_IDX_PROC, CN_VAL_PROC});
  put(bytes, kEvent, uint32_t{1});
  put(bytes, kEvent + offsetof(proc_event, event_data), std::array<int32_t, 4>{11, 10, 21, 20});
  const ProcEvent fork = parse_proc_event(bytes).value_or(ProcEvent{});
  CHECK(std::tie(fork.kind, fork.parent, fork.thread, fork.process) ==
        std::tuple(ProcEvent::Kind::fork, 10, 21, 20));
  for (size_t length = 0; length < bytes.size(); ++length)
    REQUIRE_FALSE(parse_proc_event(bytes.substr(0, length)));
}

TEST_CASE("gaps add up to the messages dropped, on each CPU and across the wrap") {
  std::mt19937 random(2);
  std::array<uint32_t, 3> next = {0, 1000, UINT32_MAX - 500};
  GapCounter gaps;
  int64_t dropped = 0;
  for (uint32_t round = 0; round < 9000; ++round) {
    const uint32_t cpu = round % 3;
    const ProcEvent notice{.cpu = cpu, .sequence = next.at(cpu)++};
    const bool drop = round >= 3 && round < 8997 && random() % 4 == 0;
    dropped += drop ? 1 : 0;
    if (!drop) gaps.see(notice);
  }
  CHECK(gaps.missing() == dropped);
}

TEST_CASE("a message crosses to another process unchanged, however it is cut up") {
  UsageDelta used{{}, {{&syscall_named("openat"), 3, 1, 5ns, 6ns}}};
  used.counters.add(Counter::stat, 0);
  const std::vector<std::string> argv = {"cc", "", std::string("\xff\0z", 3)};
  auto [sender, sent] = connected();
  sender.send(Batch{{{7, 8, 9ns, used}, {7, 8, 10ns, Executed{"/bin/cc", "gcc", argv, {}}}}, {}, true});
  shutdown(sender.descriptor(), SHUT_WR);
  const std::string bytes = read_all(sent, 4096).value_or("");

  auto [receiver, wire] = connected();
  std::optional<Message> message;
  for (const char byte : bytes) {
    REQUIRE_FALSE(message);
    write_all(wire.get(), {&byte, 1});
    message = receiver.receive(0ms);
  }
  const auto batch = std::get<Batch>(message.value_or(Finish{}));
  CHECK(std::get<UsageDelta>(batch.events.at(0).what).counters == used.counters);
  CHECK(std::get<UsageDelta>(batch.events.at(0).what).calls == used.calls);
  CHECK(std::get<Executed>(batch.events.at(1).what).argv == argv);
  wire = Fd();
  CHECK_THROWS_AS(receiver.receive(0ms), Error);
}

TEST_CASE("an entry of the environment with no value is no variable") {
  using namespace std::string_view_literals;
  CHECK(pick_variables("PATH\0PATH=\0"sv, std::vector<std::string>{"PATH"}) ==
        std::vector<std::string>{"PATH="});
}

TEST_CASE("the loader that sudo starts watches nothing but a child of its caller") {
  unsetenv("SUDO_UID");
  const std::string name = fmt::format("ktrace-test-{}", getpid());
  sockaddr_un address{AF_UNIX, {}};
  const size_t size = sizeof address.sun_family + 1 + name.copy(address.sun_path + 1, name.size());
  const Fd door(socket(AF_UNIX, SOCK_STREAM, 0));
  REQUIRE(bind(door.get(), reinterpret_cast<sockaddr*>(&address), static_cast<socklen_t>(size)) == 0);
  REQUIRE(listen(door.get(), 1) == 0);
  const pid_t child = fork();
  if (child == 0) _exit(0);
  const auto update_options = [&](const WatchRequest& watch) {
    become_loader(name);
    start_remote(Fd(accept(door.get(), nullptr, nullptr)), 0, watch, [](Event&&) {});
  };
  CHECK_NOTHROW(update_options({SourceKind::proc, {}, child, {}, std::nullopt}));
  CHECK_THROWS_AS(update_options({SourceKind::proc, {}, getpid(), {}, std::nullopt}), Error);
  CHECK_THROWS_AS(update_options({SourceKind::proc, {}, child, {}, Scope{}}), Error);
  waitpid(child, nullptr, 0);
}

}  // namespace
}  // namespace ktrace
