// Lookups that the probes have summed get the same blame as lookups that come one by one.
#include <cstddef>

#include "capture/bpf/decoder.h"
#include "catch.h"
#include "random_text.h"
#include "script.h"

namespace ktrace {

using namespace capture;

namespace {

constexpr ProcessKey kCompiler = 1;

// The probes' ids are odd.
constexpr __u64 id_of_step(__u64 step) { return step == 0 ? 0 : step << 8 | 1; }

kt_lookup_sum sum_of(__u64 step, __u64 times, __u64 cpu_ns = 0) {
  return {times == 0 ? ~id_of_step(step) : id_of_step(step), cpu_ns << KT_SUM_TIMES_BITS | times};
}

// Plays the probes' records through the decoder and the attributor.
struct SummingProbes {
  Script script;
  Decoder decoder{{Detail::full, NameMethod::automatic, {}}, {}, [this](Event&& event) {
                    script.play(event.process, std::move(event.what));
                  }};

  void send(kt_event event, kt_record_type type, const std::string& text) {
    event.header = {static_cast<__u16>(type), 0, 1, kCompiler, 0};
    decoder.decode(std::string(reinterpret_cast<const char*>(&event), offsetof(kt_event, text)) + text);
  }

  void step(__u64 id, __u64 previous, const std::string& directory) {
    kt_event event{};
    event.step = {id_of_step(id), id_of_step(previous), KT_STEP_IN_DIRECTORY, KT_ROLE_OPEN, KT_MISS};
    send(event, KT_RECORD_STEP, directory);
  }

  void cwd(__u64 fingerprint, const std::string& name) {
    kt_event event{};
    event.cwd = {fingerprint};
    send(event, KT_RECORD_CWD, name + '\0');
  }

  static std::string table(const std::vector<kt_lookup_sum>& sums, __u64 cwd = 0,
                           kt_lookup_sum unfinished = {}) {
    kt_lookup_sums record{{KT_RECORD_LOOKUP_SUMS, 0, 1, kCompiler, 0},
                          1,
                          cwd,
                          unfinished,
                          0,
                          static_cast<__u32>(sums.size()),
                          {}};
    std::ranges::copy(sums, record.sums);
    return {reinterpret_cast<const char*>(&record),
            offsetof(kt_lookup_sums, sums) + sums.size() * sizeof sums[0]};
  }

  void next_generation(const std::string& snapshot) {
    decoder.steps().begin_generation();
    decoder.decode_snapshot(snapshot, false, [] {});
    decoder.steps().forget_old();
  }
};

using MissesByPlace = std::map<std::string, int64_t>;

}  // namespace

TEST_CASE("summed searches are blamed as their single lookups are, in any nest of include directories") {
  RandomText random(20);
  const std::vector<std::string> folders = {"", "a/", "b/", "a/a/", "a/b/", "b/a/"};
  for (int round = 0; round < 200; ++round) {
    std::vector<std::string> includes(1 + random.below(5));
    std::string command = "cc -c x.c";
    for (std::string& dir : includes)
      command += " -I" + (dir = "inc/" + folders[random.below(folders.size())]);
    Script single;
    SummingProbes summed;
    single.start(command);
    summed.script.start(command);
    __u64 last_id = 0;
    for (const std::string& folder : folders) {
      const size_t times = 1 + random.below(3), steps = 1 + random.below(includes.size());
      for (size_t header = 0; header < times; ++header) {
        for (size_t at = 0; at < steps; ++at)
          single.look(
              kCompiler, Family::open,
              includes[at] + folder + std::to_string(last_id + header) + "." + std::to_string(header));
      }
      for (size_t at = 0; at < steps; ++at, ++last_id)
        summed.step(last_id + 1, at == 0 ? 0 : last_id, includes[at] + folder);
      summed.decoder.decode(SummingProbes::table({sum_of(last_id, times)}));
    }
    INFO(command);
    REQUIRE(summed.script.misses() == single.misses());
  }
}

TEST_CASE("a search's time is shared among its misses, and a slow step keeps its excess") {
  SummingProbes probes;
  probes.script.start("cc -c x.c -Ia -Ib -Ic");
  probes.step(1, 0, "a/");
  probes.step(2, 1, "b/");
  probes.step(3, 2, "c/");
  probes.decoder.decode(SummingProbes::table({sum_of(2, 0, 5000), sum_of(3, 10, 301)}));
  CHECK(probes.script.blame(&Blame::Sums::miss_cpu) ==
        std::map<std::string, Nanos>{
            {"/src/a -I", Nanos(101)}, {"/src/b -I", Nanos(5100)}, {"/src/c -I", Nanos(100)}});
}

TEST_CASE("one step is blamed anew under other options, and in another directory") {
  SummingProbes probes;
  probes.script.start("cc -c x.c -Iinc");
  probes.step(1, 0, "inc/sub/");
  probes.decoder.decode(SummingProbes::table({sum_of(1, 1)}));
  probes.script.exec(kCompiler, "cc -c x.c -isystem inc/sub -Iinc/sub");
  probes.decoder.decode(SummingProbes::table({sum_of(1, 2)}));
  probes.cwd(77, "other");
  probes.decoder.decode(SummingProbes::table({sum_of(1, 4)}, 77));
  const MissesByPlace misses = probes.script.misses();
  CHECK(misses.size() == 3);
  CHECK(misses.at("/src/inc -I") == 1);
  CHECK(misses.at("/other/inc/sub -isystem") == 4);
}

TEST_CASE("a thread's sums keep their directory after another thread has changed it") {
  SummingProbes probes;
  probes.script.start("tool");
  probes.cwd(5, "first");
  probes.step(1, 0, "x/");
  probes.cwd(6, "second");
  probes.decoder.decode(SummingProbes::table({sum_of(1, 3)}, 5));
  CHECK(probes.script.misses() == MissesByPlace{{"/first/x ", 3}});
}

TEST_CASE("a step that a thread holds is not forgotten, and the use of a forgotten one is counted as lost") {
  SummingProbes probes;
  probes.script.start("tool");
  probes.step(1, 0, "/held/");
  probes.step(2, 0, "/unfinished/");
  probes.step(3, 0, "/forgotten/");
  for (int generation = 0; generation < 3; ++generation)
    probes.next_generation(SummingProbes::table({sum_of(1, 1)}, 0, sum_of(2, 1)));
  probes.decoder.decode(SummingProbes::table({sum_of(1, 1), sum_of(2, 2), sum_of(3, 7)}));
  CHECK(probes.script.misses() == MissesByPlace{{"/held ", 1}, {"/unfinished ", 2}});
  CHECK(probes.decoder.health().lost.at(Loss::lookup_backlog) == 7);
}

TEST_CASE("the last snapshot adds the sums that a thread still holds, unless it has sent them since") {
  const bool sent_since = GENERATE(false, true);
  SummingProbes probes;
  probes.script.start("tool");
  probes.step(1, 0, "/a/");
  const std::string held = SummingProbes::table({sum_of(1, 5)}, 0, sum_of(1, 1));
  probes.decoder.decode_snapshot(held, true, [&] {
    if (sent_since) probes.decoder.decode(SummingProbes::table({sum_of(1, 6)}));
  });
  CHECK(probes.script.misses() == MissesByPlace{{"/a ", 6}});
}

}  // namespace ktrace
