#include "analyze/views.h"
#include "base/text.h"
#include "cli/commands.h"
#include "cli/pages.h"

namespace ktrace::cli {

int run_report(const ReportArguments& arguments) {
  if (arguments.table.format == "html") {
    print_report_page(arguments);
  } else {
    analyze::Query query = arguments.query;
    query.for_people = has_word("text markdown", arguments.table.format) && query.sort.empty();
    const auto report = [&](const store::Recordings& recordings) {
      return analyze::report(recordings, query);
    };
    print_table(arguments.input.read(analyze::selection_for(query, arguments.input.period), report),
                arguments.table);
  }
  return 0;
}

}  // namespace ktrace::cli
