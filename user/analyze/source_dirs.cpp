#include "analyze/source_dirs.h"

#include "base/path.h"

namespace ktrace::analyze {

std::string source_dir_of(store::Recording& recording, const Image& image) {
  const Job& job = recording.job(image.job);
  std::string path = job.dir.empty() ? image.cwd : job.dir;
  if (!path.empty() && job.kind == JobKind::target && job.name.find('/') != std::string::npos)
    path = dir_name(absolute_path(path, job.name));
  if (image.compile != 0 && !image.cwd.empty()) {
    const Compile compile = recording.compile(image.compile);
    const std::string source = absolute_path(image.cwd, compile.name);
    // Probes read /dev/null, or a temporary file.
    const bool probe = source.starts_with("/dev/") || dir_name(source) == "/tmp";
    if (compile.kind == "compile" && !probe) path = dir_name(source);
  }
  return path.empty() ? "(unknown)" : path;
}

}  // namespace ktrace::analyze
