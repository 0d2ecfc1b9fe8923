#include <iostream>
#include <sstream>

#include "analyze/meta.h"
#include "analyze/overview.h"
#include "analyze/timeline/timeline.h"
#include "analyze/views.h"
#include "cli/commands.h"
#include "record/command.h"
#include "record/wrap.h"
#include "render/summary.h"
#include "store/catalog.h"

namespace ktrace::cli {
namespace {

void print_summary(const record::WrapResult& wrapped, const RecordArguments& arguments) {
  const store::Recordings recordings = store::open_recordings({wrapped.path});
  if (arguments.quiet) {
    // Lost events are reported even under --quiet.
    if (!analyze::meta_of(recordings).complete) say(wrapped.path + " is incomplete; ktrace report says why");
    return;
  }
  analyze::GraphCache graphs;
  const Overview overview =
      analyze::overview_of(recordings, {}, analyze::timelines_of(recordings, {}, &graphs), &graphs);
  const render::Summary summary{
      overview,
      overview.has_named_recipes ? overview.recipes
                                 : analyze::report(recordings, {.view = "tool", .for_people = true}),
      wrapped.path, wrapped.in_history || wrapped.path == store::kLocalRecording, arguments.source.sudo};
  std::ostringstream screen;
  render::write_summary(screen, summary, render::style_for(STDERR_FILENO));
  std::cerr << screen.str();
}

}  // namespace

int run_record(const RecordArguments& arguments) {
  record::check_request(arguments.source);
  const record::WrapOptions options{arguments.command, arguments.output, arguments.source,
                                    build_identity(arguments.user),
                                    attribute::load_package_rules(arguments.config)};
  const record::WrapResult wrapped = record::wrap(options);
  try {
    if (options.identity) become(*options.identity);
    if (!wrapped.path.empty()) print_summary(wrapped, arguments);
  } catch (const std::exception& error) {
    say(std::string("no summary: ") + error.what());
  }
  record::end_as(wrapped.wait_status);
}

}  // namespace ktrace::cli
