// Debian has no static libfmt. This makes the one function of it that ktrace calls, from its headers.
#include <fmt/format.h>

[[gnu::used]] std::string (*const kKeepVformat)(fmt::string_view, fmt::format_args) = &fmt::vformat;
