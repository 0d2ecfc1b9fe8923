#include "analyze/graph/why.h"

#include <unistd.h>

#include <filesystem>

#include "analyze/meta.h"
#include "cli/commands.h"
#include "render/why.h"

namespace ktrace::cli {

int run_why(const WhyArguments& arguments) {
  Meta meta;
  const auto recipes = arguments.input.read([&](const store::Recordings& recordings) {
    meta = analyze::meta_of(recordings);
    std::error_code ignored;
    return analyze::explain(recordings, arguments.target, std::filesystem::current_path(ignored), meta);
  });
  if (arguments.table.format != "text") {
    print_table(render::why_table(recipes, std::move(meta)), arguments.table);
    return 0;
  }
  render::Style style = to_stdout(arguments.table) ? render::style_for(STDOUT_FILENO) : render::Style{};
  style.top = arguments.table.top;
  write_output(arguments.table, FileAccess::anyone,
               [&](std::ostream& out) { render::write_why(out, recipes, meta, style); });
  return 0;
}

}  // namespace ktrace::cli
