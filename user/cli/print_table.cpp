#include <cerrno>
#include <ext/stdio_filebuf.h>
#include <iostream>

#include "base/path.h"
#include "base/safe_paths.h"
#include "base/text.h"
#include "cli/commands.h"
#include "render/render.h"
#include "render/warnings.h"
#include "store/recording_file.h"

namespace ktrace::cli {
namespace {

Error unwritable(const std::string& path) {
  return system_error("cannot write " + path, errno, "choose another file with -o");
}

// JSON always has the recorded command in `meta`, and a finding's evidence may quote one.
FileAccess file_access_for(const Table& table, const render::Format& format) {
  const bool commands = std::ranges::any_of(
      table.columns, [](const Column& column) { return has_word("argv command", column.key); });
  const bool recorded_command = format.name == "json" && !table.meta.recordings.empty();
  return commands || recorded_command || table.view == "findings" ? FileAccess::owner : FileAccess::anyone;
}

}  // namespace

bool to_stdout(const TableArguments& arguments) {
  return arguments.output.empty() || arguments.output == "-";
}

void check_table_output(const TableArguments& arguments) {
  const std::string& path = arguments.output;
  if (to_stdout(arguments)) return;
  refuse_untrusted_links(path);
  store::refuse_to_overwrite_recording(path,
                                       "here -o names the table's file; give a recording to read without -o");
  if (access(path.c_str(), W_OK) == 0) return;
  const std::string folder(path.find('/') == std::string::npos ? "." : dir_name(path));
  if (errno != ENOENT || access(folder.c_str(), W_OK) != 0) throw unwritable(path);
}

void write_output(const TableArguments& arguments, FileAccess file_access,
                  const std::function<void(std::ostream&)>& write) {
  check_table_output(arguments);
  std::optional<__gnu_cxx::stdio_filebuf<char>> file;
  if (!to_stdout(arguments)) {
    Fd created = open_for_output(arguments.output, file_access == FileAccess::owner ? 0600 : 0666);
    if (!created) throw unwritable(arguments.output);
    file.emplace(created.release(), std::ios::out);
  }
  std::ostream out(file ? &*file : std::cout.rdbuf());
  write(out);
  if (!out.flush())
    throw system_error("cannot write " + (to_stdout(arguments) ? "the standard output" : arguments.output),
                       errno);
}

void print_table(const Table& table, const TableArguments& arguments) {
  render::Style style = to_stdout(arguments) ? render::style_for(STDOUT_FILENO) : render::Style{};
  style.top = arguments.top;
  const render::Format& format =
      *std::ranges::find(render::formats(), arguments.format, &render::Format::name);
  write_output(arguments, file_access_for(table, format),
               [&](std::ostream& out) { format.write(out, table, style); });
  if (!format.holds_warnings) {
    for (const Warning& warning : table.meta.warnings) say("warning: " + render::warning_text(warning));
  }
}

}  // namespace ktrace::cli
