#include "record/fragment_file.h"

#include <fcntl.h>
#include <sys/stat.h>

#include <cerrno>
#include <cstdlib>

#include "attribute/builders/make_fragment.h"
#include "base/error.h"
#include "base/files.h"
#include "base/text.h"

namespace ktrace::record {

FragmentFile::FragmentFile() {
  // make splits MAKEFILES at spaces and reads the path as a target, so it must be a plain one.
  const char* chosen = std::getenv("TMPDIR");
  const bool usable = chosen != nullptr && chosen[0] == '/' && shell_word(chosen) == chosen &&
                      std::string_view(chosen).find_first_of(":%=,") == std::string_view::npos;
  path_ = std::string(usable ? chosen : "/tmp") + "/ktrace-XXXXXX.mk";
  const Fd file(mkostemps(path_.data(), 3, O_CLOEXEC));
  if (!file || fchmod(file.get(), 0444) != 0 || !write_all(file.get(), attribute::makefile_fragment(path_))) {
    const int number = errno;
    if (file) unlink(path_.c_str());
    throw system_error("cannot write " + path_, number,
                       "point TMPDIR at a folder with room, or use --names infer");
  }
}

FragmentFile::~FragmentFile() { unlink(path_.c_str()); }

std::string FragmentFile::variable() const {
  const char* others = std::getenv("MAKEFILES");
  return "MAKEFILES=" + path_ + (others != nullptr ? std::string(" ") + others : "");
}

}  // namespace ktrace::record
