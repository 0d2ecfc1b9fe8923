// Collects a build's events, masks them, and writes them as a stream.
//
// A command is masked as it comes, since that depends on which files exist just then. All texts are masked
// again at the end, when every secret of the build is known. Until then the events are only in memory.
#pragma once

#include <memory>
#include <optional>
#include <set>
#include <unordered_map>

#include "attribute/blame.h"
#include "attribute/masking/masker.h"
#include "replay/event_texts.h"
#include "replay/stream.h"
#include "track/tracker.h"

namespace ktrace::replay {

class StreamBuilder {
 public:
  // Of the environment, only the `variables` are stored.
  StreamBuilder(attribute::MaskOptions masking, std::vector<std::string> variables,
                attribute::MountFinder find_mount);
  StreamBuilder(const StreamBuilder&) = delete;
  StreamBuilder& operator=(const StreamBuilder&) = delete;
  ~StreamBuilder();

  attribute::Masker& masker() { return masker_; }

  // The first event must be the fork of the first process. Times count from it.
  void add(Event event);

  // `run` describes the same build, and has been masked already.
  void write(const std::string& path, Run run);

 private:
  struct Archive;

  ProcessKey renumber(ProcessKey key);
  void mask_command(ProcessKey process, Executed& executed);
  void hide_masked_words(ProcessKey process, std::string& path) const;

  StreamHeader header_;
  attribute::Masker masker_;
  std::vector<std::string> variables_;
  attribute::MountFinder find_mount_;
  std::map<std::string, std::string> mounts_;
  track::Tracker tracker_;                // Gives the masker each program's name and directory.
  std::vector<std::string> masked_argv_;  // Of the exec that the tracker saw last.
  std::optional<Nanos> origin_;
  std::unordered_map<ProcessKey, ProcessKey> new_keys_;
  std::unordered_map<ProcessKey, std::vector<std::string>> masked_words_;  // Of each live process's command.
  std::set<std::string> top_directories_;  // Such as /home, of every working directory.
  ChangedSteps steps_without_words_, masked_steps_;
  std::unique_ptr<Archive> events_;
};

}  // namespace ktrace::replay
