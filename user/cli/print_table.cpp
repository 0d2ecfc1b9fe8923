#include <cerrno>
#include <fstream>
#include <iostream>

#include "cli/commands.h"
#include "render/render.h"
#include "store/output_file.h"

namespace ktrace {

void print_table(const Table& table, const TableArguments& arguments) {
  const bool to_stdout = arguments.output.empty() || arguments.output == "-";
  const std::string place = to_stdout ? "the standard output" : arguments.output;
  std::ofstream file;
  if (!to_stdout) {
    if (belongs_to_recording(place)) {
      throw Error(place + " is a recording, so it will not be overwritten",
                  "here -o names the table's file; give a recording to read without -o");
    }
    file.open(place);
    if (!file) throw system_error("cannot write " + place, errno, "choose another file with -o");
  }
  std::ostream& out = to_stdout ? std::cout : file;
  Style style = to_stdout ? style_for(STDOUT_FILENO) : Style{};
  style.top = arguments.top;
  const Format& format = *std::ranges::find(formats(), arguments.format, &Format::name);
  format.write(out, table, style);
  if (!out.flush()) throw system_error("cannot write " + place, errno);
  if (!format.holds_warnings) {
    for (const std::string& warning : table.meta.warnings) say("warning: " + warning);
  }
}

}  // namespace ktrace
