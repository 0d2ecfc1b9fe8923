#include "analyze/findings/culprits.h"

#include <algorithm>

#include "attribute/compilers.h"
#include "base/path.h"
#include "base/text.h"
#include "model/programs.h"

namespace ktrace::analyze {
namespace {

bool is_interpreter(std::string_view tool) {
  const std::string_view stem = tool.substr(0, tool.find_last_not_of("0123456789.") + 1);
  return is_shell(tool) || has_word("python perl ruby node lua tclsh php awk gawk mawk", stem);
}

// Empty if the code is on the command line or on the standard input.
std::string script_in(const std::vector<std::string>& argv, std::string_view tool) {
  const bool shell = is_shell(tool), awk = tool.ends_with("awk"), python = tool.starts_with("python");
  const auto name_at = [&](size_t at) {
    return at < argv.size() && argv[at].find("***") == std::string::npos ? std::string(base_name(argv[at]))
                                                                         : "";
  };
  for (size_t at = 1; at < argv.size(); ++at) {
    const std::string& word = argv[at];
    if (!word.starts_with('-')) return awk ? "" : name_at(at);
    if ((awk && word == "-f") || (python && word == "-m")) return name_at(at + 1);
    if (awk) {
      at += has_word("-v -F", word) ? 1U : 0U;
      continue;
    }
    const bool has_value = !shell && has_word("-I -M -r -W -X", word.substr(0, 2));
    const bool inline_code = !has_value && !word.starts_with("--") &&
                             word.find_first_of(shell    ? "cs"
                                                : python ? "cm"
                                                         : "eE") != word.npos;
    if (word == "-" || inline_code) break;
    if (shell ? word.ends_with('o') : has_word(python ? "-W -X" : "-I -r", word)) ++at;
  }
  return "";
}

}  // namespace

Culprit Culprits::of(const Image& image) {
  const bool interpreter = is_interpreter(image.tool);
  if (!interpreter && image.tool != "configure" && !attribute::is_libtool(image.tool)) return {image.tool};
  const auto [known, added] = by_program_.try_emplace(image.program, Culprit{image.tool});
  const auto program = added ? recording_.program(image.program) : std::nullopt;
  if (program && !program->argv.empty()) {
    const std::string script = interpreter ? script_in(program->argv, image.tool) : "";
    known->second = {script.empty() ? image.tool : script, base_name(program->argv[0]) == "bash"};
  }
  return known->second;
}

std::optional<Image> take_work_before_exec(Image& image) {
  constexpr int64_t kLoopCalls = 1000;
  constexpr int64_t kLeastShare = 8;  // The loop's calls take at least one part in so many of the time.
  const Nanos whole = image.counters.time(Counter::run_ns);
  const Nanos time = std::min(image.counters.time(Counter::before_exec_ns), whole);
  if (time == Nanos() || image.parent == 0) return std::nullopt;
  Image before;
  before.counters.add(Counter::run_ns, time.count());
  const Nanos overhead = std::chrono::floor<Nanos>(image.counters.time(Counter::overhead_ns) *
                                                   (to_seconds(time) / to_seconds(whole)));
  before.counters.add(Counter::overhead_ns, overhead.count());
  Nanos left = time;
  std::erase_if(image.calls, [&](const CallCount& count) {
    const bool loop = count.calls >= kLoopCalls && count.cpu * kLeastShare >= time - overhead;
    if ((!loop && count.call->family != Family::exec) || count.cpu > left) return false;
    left -= count.cpu;
    before.counters.add(counter_of(count.call->cause), count.cpu.count());
    before.calls.push_back(count);
    return true;
  });
  image.counters.take_away(before.counters);
  return before;
}

}  // namespace ktrace::analyze
