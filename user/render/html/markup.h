// The parts of the page that are plain markup, and what they are written with.
#pragma once

#include "render/html/page.h"

namespace ktrace::render {

inline constexpr size_t kRowsWithoutScript = 20;

// The top of the page: whether the build failed, where its time went, and what to do.
std::string answer_markup(const Page& page);
std::string findings_markup(const Findings& findings);
std::string diff_markup(const Table& diff);

std::string escaped(std::string_view text);
// As `printable`, but line breaks and tabs stay, so that a script can be pasted.
std::string pasteable(std::string_view command);
std::string command_markup(std::string_view command);
std::string warnings_markup(const Meta& meta);
std::string table_markup(const Table& table, size_t most_rows);

}  // namespace ktrace::render
