// Picks a source, starts it on the command, and words what the user must know before the build begins.
#pragma once

#include "model/source.h"
#include "record/command.h"

namespace ktrace {

struct SourceWish {
  SourceKind kind = SourceKind::automatic;
  CaptureOptions capture;
  bool sudo = false;
};

struct Chosen {
  std::unique_ptr<Source> source;
  SourceKind kind = SourceKind::bpf;
  CaptureOptions capture;  // As far as this source can follow them.
  bool needs_fragment = false;
  std::vector<std::string> notices;
};

// Throws if the options contradict each other.
void check_wish(const SourceWish& wish);

// May fork, so call it before any thread starts. A source that was asked for by name never falls back.
Chosen choose_source(const SourceWish& wish, Command& command, const std::optional<Identity>& identity,
                     const EventSink& sink);

// The makes that a command is likely to run, to be probed before any of them starts.
std::vector<std::string> likely_makes(const std::vector<std::string>& command);

}  // namespace ktrace
