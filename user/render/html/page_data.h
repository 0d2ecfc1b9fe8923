// The data that the page's script reads; page/types.d.ts has its shape. It holds each process once, and the
// script adds them up. Times are microseconds, and recordings are laid end to end.
#pragma once

#include "render/html/page.h"

namespace ktrace::render {

// Three packs, each followed by a space: the columns, the commands and the explanations. A full stop ends
// it, which shows that the file is whole.
std::string page_data(const Page& page);

}  // namespace ktrace::render
