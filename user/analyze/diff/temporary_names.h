// Recognises the random parts of the names of temporary files.
#pragma once

#include <string>

namespace ktrace::analyze {

// Puts a * in the place of each random part.
void mask_temporary_names(std::string& path);

// Go numbers the folders of its steps, so one new package changes those of many others. Equal numbers then
// prove nothing.
void mask_step_numbers(std::string& path);

}  // namespace ktrace::analyze
