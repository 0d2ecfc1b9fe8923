// Runs a command as `ktrace -- CMD` does, and also saves its events as a stream.
#pragma once

#include <string>

#include "record/wrap.h"

namespace ktrace::replay {

// Gives the command's wait status. The ordinary recording of the same run goes to PATH.db.
int save(const std::string& path, record::WrapOptions options);

}  // namespace ktrace::replay
