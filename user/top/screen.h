// Shows a folder of recordings on the whole terminal, until the user quits.
#pragma once

#include <string>

namespace ktrace::top {

// Throws unless the standard input and output are a terminal.
void require_terminal();

void show_top(const std::string& folder);

}  // namespace ktrace::top
