// Fits a fix to the command that was recorded, as a trial that `ktrace try` can run.
//
// The recording only chooses among the words that are written here and in the rules. None of its own text
// goes into a trial.
#pragma once

#include "analyze/findings/build_profile.h"
#include "model/trial.h"

namespace ktrace::analyze {

// The name of the recorded command, without its directory. Empty unless there is just one.
std::string_view program_of(const BuildProfile& build);

bool is_installed(const std::string& program);

// Gives an option or a variable to every make of the build. Nothing if it ran none.
std::optional<Trial> make_trial(const BuildProfile& build, const std::string& word);

// Nothing if the number of jobs is set where no trial reaches, as in a script.
std::optional<Trial> jobs_trial(const BuildProfile& build, size_t jobs);

// Nothing unless the first word names a program that is installed.
std::optional<Trial> wrapper_trial(std::vector<std::string> words);

// See Findings::prepare. It is for people to read and to run, and may hold the build's directory.
std::vector<std::string> prepare_command(const BuildProfile& build);

// True if the command itself sets a variable that the trial would.
bool is_overridden(const BuildProfile& build, const Trial& trial);

}  // namespace ktrace::analyze
