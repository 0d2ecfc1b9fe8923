#include "replay/save.h"

#include <filesystem>

#include "base/files.h"
#include "base/mounts.h"
#include "record/run.h"
#include "replay/stream_builder.h"
#include "store/reader.h"
#include "store/recording_file.h"

namespace ktrace::replay {

int save(const std::string& path, record::WrapOptions options) {
  store::refuse_to_overwrite_recording(path, "give -o another file");
  const CaptureOptions capture = record::supported_capture(
      options.source.kind, options.rules.with_required_capture(options.source.capture));
  Mounts mounts;
  StreamBuilder builder({options.source.arguments, is_cached_path}, capture.variables,
                        std::bind_front(&Mounts::find, &mounts));
  // Some sources come too late to read the first command, and the secrets of its environment.
  record::mask_own_command(options.command, std::filesystem::current_path(), builder.masker());
  options.output = path + ".db";
  options.on_event = std::bind_front(&StreamBuilder::add, &builder);
  const record::WrapResult result = record::wrap(options);

  const ScopedFileIdentity acting(options.identity);
  const Run run = result.path.empty() ? Run() : store::open_reader(result.path)->run();
  if (!run.finished)
    throw Error("no stream was saved, since the recording did not finish", "see the error above");
  builder.write(path, run);
  return result.wait_status;
}

}  // namespace ktrace::replay
