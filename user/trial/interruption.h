// Lets Ctrl-C end the run that is under way, and not ktrace.
#pragma once

#include <sys/types.h>

#include <exception>

namespace ktrace::trial {

// Catches SIGINT, SIGTERM and SIGHUP, unless they are ignored, and notes each SIGCONT.
void catch_interruptions();
// For a child that will not exec.
void stop_catching_interruptions();

// The signal that was caught, or 0.
int interruption();

// The process that gets each such signal which the terminal has not sent it already. 0 for none.
// A signal that comes over a second after the first kills it.
void forward_interruptions_to(pid_t child);

// True if ktrace was stopped and continued since the last call, as by Ctrl-Z and fg.
bool was_suspended();

// Thrown in place of the result of a run that was cut short.
struct RunInterrupted : std::exception {};

}  // namespace ktrace::trial
