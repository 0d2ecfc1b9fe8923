#include "capture/bpf/decoder.h"

#include <cstddef>

#include "catch.h"
#include "random_text.h"

namespace ktrace {
namespace {

using namespace std::string_literals;

struct Rig {
  std::vector<Event> events;
  Decoder decoder{{Detail::count, Names::automatic, {"WANTED"}},
                  {},
                  [this](Event&& event) { events.push_back(std::move(event)); },
                  [](const kt_header&, const kt_exec&, const Executed&) {}};

  void send(kt_record_type type, const std::string& text, kt_exec exec = {}) {
    kt_event event{};
    event.header.type = static_cast<__u16>(type);
    event.exec = exec;
    decoder.decode(std::string(reinterpret_cast<const char*>(&event), offsetof(kt_event, text)) + text);
  }
};

}  // namespace

TEST_CASE("an exec's strings are put together, and only the wanted variables are kept") {
  Rig rig;
  rig.send(KT_RECORD_STRINGS, "left over from a lost exec");
  rig.send(KT_RECORD_STRINGS, "cc\0\0-"s);
  rig.send(KT_RECORD_STRINGS, "c\0SECRET=1\0WANTED=2\0"s);
  rig.send(KT_RECORD_EXEC, "/bin/cc\0gcc-12\0"s, {0, 0, 7, 18});
  const auto& executed = std::get<Executed>(rig.events.at(0).what);
  CHECK(executed.argv == std::vector<std::string>{"cc", "", "-c"});
  CHECK(executed.variables == std::vector<std::string>{"WANTED=2"});
  CHECK(executed.path == "/bin/cc");
}

TEST_CASE("a directory arrives leaf first") {
  Rig rig;
  rig.send(KT_RECORD_CWD, "lua\0src\0"s);
  rig.send(KT_RECORD_CWD, "");
  CHECK(std::get<Moved>(rig.events.at(0).what).cwd == "/src/lua");
  CHECK(std::get<Moved>(rig.events.at(1).what).cwd == "/");
}

TEST_CASE("any record is decoded, held for an exec, or counted as lost") {
  RandomText random(6);
  Rig rig;
  for (int round = 0; round < 3000; ++round) {
    std::string record = random.word(300) + "..";
    record[0] = static_cast<char>(random.below(KT_RECORD_USAGE + 2));
    record[1] = 0;
    const auto outcomes = [&] {
      return static_cast<int64_t>(rig.events.size()) + rig.decoder.health().lost.begin()->second;
    };
    const int64_t before = outcomes();
    rig.decoder.decode(record);
    REQUIRE((outcomes() > before || record[0] == KT_RECORD_STRINGS));
  }
}

}  // namespace ktrace
