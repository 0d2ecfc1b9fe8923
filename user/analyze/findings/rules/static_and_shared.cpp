#include "analyze/findings/rule.h"
#include "analyze/findings/trials.h"
#include "base/units.h"

namespace ktrace::analyze {
namespace {

RuleResult find_static_and_shared(const BuildProfile& build) {
  RuleResult result;
  int64_t sources = 0;
  Nanos scripts{};
  for (const Invocation& each : build.invocations) {
    if (!each.libtool) continue;
    // libtool itself has less to do for one object, and no archive to make.
    scripts += each.compile.kind == "compile" ? each.script.ceiling : each.all.ceiling;
    if (each.with_pic.runs == 0 || each.without_pic.runs == 0) continue;
    result.add(excerpt(each.compile.name), each.without_pic);
    result.ceiling += std::max(each.with_pic.ceiling - each.without_pic.ceiling, Nanos());
    ++sources;
  }
  result.ceiling += scripts;
  result.summary =
      "libtool compiles " + counted(sources, "source") + " twice, for a shared and a static library";
  result.trial = make_trial(build, "LIBTOOLFLAGS=--tag=disable-static");
  return result;
}

}  // namespace

Rule static_and_shared_rule() {
  return {
      .name = "static-and-shared",
      .needs = Needs::every_command,
      .fix =
          "If nothing needs the static library, configure with --disable-static, or give make "
          "LIBTOOLFLAGS=--tag=disable-static. Either changes what is built: there is then no .a file to "
          "install.",
      .find = find_static_and_shared,
  };
}

}  // namespace ktrace::analyze
