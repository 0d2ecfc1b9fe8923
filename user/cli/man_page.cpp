#include <fmt/format.h>

#include "cli/manual.h"

namespace ktrace::cli {
namespace {

constexpr std::string_view kManHead = R"(.SH NAME
ktrace \- explain a slow build, and say what to change
.SH SYNOPSIS
.B ktrace
[\fIOPTIONS\fR] \fB\-\-\fR \fICMD\fR...
.br
.B ktrace
\fICOMMAND\fR [\fIOPTIONS\fR]
.br
.B ktrace \-\-version
.SH DESCRIPTION
ktrace records each recipe and compiler invocation of a build with BPF, and divides their time in the kernel by cause.
It says what is worth fixing, why a target was rebuilt and which \-j is best, and it times the fixes.
The first form is short for
.BR "ktrace record" .
.PP
BPF needs Linux 6.1 or later with BTF, and root, \fB\-\-sudo\fR, or CAP_BPF and CAP_PERFMON.
On Debian, and before Linux 6.6, some measurements also need CAP_SYS_ADMIN.
Without BPF, ktrace falls back to a source that gives less, and says which.
A value that was not measured is null, never 0.
)";

constexpr std::string_view kManTail = R"(.SH EXIT STATUS
\fBrecord\fR and \fBcompare\fR end as \fICMD\fR did, with the same code or the same signal.
They exit 125 if ktrace could not start, 126 if \fICMD\fR cannot be executed, and 127 if it is not found.
.PP
Other commands exit 0 when done, and 1 if a \fB\-\-fail\-over\fR gate failed.
They exit 2 for bad usage or input, a gate that cannot be judged, or a build that \fBtry\fR cannot time.
.SH ENVIRONMENT
.TP
.B KTRACE_DEBUG
If set, shows the kernel's reason for refusing a probe.
.TP
.B NO_COLOR
If set, no colour is used.
.SH FILES
.TP
.I ~/.local/state/ktrace
The last recordings of each working directory, which are SQLite files. XDG_STATE_HOME moves it.
.TP
.I /var/lib/ktrace
The recordings of ktrace.service.
.TP
.I /etc/default/ktrace
Sets KTRACE_OPTIONS for that service.
.SH SEE ALSO
.BR make (1),
.BR strace (1)
.PP
The manual is installed in \fIshare/doc/ktrace\fR.
)";

std::string roff(std::string_view text) {
  std::string escaped;
  for (const char c : text) escaped += c == '-' ? "\\-" : c == '\'' ? "\\(aq" : std::string(1, c);
  return escaped;
}

}  // namespace

void write_man_page(std::ostream& out, std::span<const CommandHelp> commands) {
  out << ".TH KTRACE 1 \"\" \"ktrace " KTRACE_VERSION "\" \"User Commands\"\n"
      << kManHead << ".SH COMMANDS\n";
  for (const CommandHelp& command : commands) {
    out << fmt::format(".SS {}\n{}.\n", roff(command.usage), roff(command.about));
    for (const OptionHelp& option : command.options)
      out << fmt::format(".TP\n.B {}\n{}.\n", roff(spelling_of(option)), roff(option.about));
  }
  out << ".SH EXAMPLES\n";
  for (const Example& example : examples())
    out << fmt::format(".TP\n.B {}\n{}.\n", roff(example.line), roff(example.does));
  out << kManTail;
}

}  // namespace ktrace::cli
