#include "base/error.h"

#include <cstdio>
#include <system_error>

#include "base/text.h"

namespace ktrace::inline base {

std::string describe_errno(int number) { return std::generic_category().message(number); }

Error system_error(const std::string& what, int number, std::string fix) {
  return Error(what + ": " + describe_errno(number), std::move(fix));
}

void say(const std::string& text) { std::fputs(("ktrace: " + printable(text) + "\n").c_str(), stderr); }

void say(const Error& error) {
  say(error.what());
  if (!error.fix().empty()) std::fputs(("  fix: " + printable(error.fix()) + "\n").c_str(), stderr);
}

}  // namespace ktrace::inline base
