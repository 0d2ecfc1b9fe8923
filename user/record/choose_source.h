// Picks a source, and starts it on a command or a scope.
#pragma once

#include "attribute/masking/masker.h"
#include "model/source.h"
#include "record/command.h"

namespace ktrace::record {

struct SourceRequest {
  SourceKind kind = SourceKind::automatic;
  CaptureOptions capture;
  bool sudo = false;
  attribute::Arguments arguments = attribute::Arguments::safe;
  std::vector<std::string> counted_packages{};  // Globs.
};

struct ChosenSource {
  std::unique_ptr<Source> source;
  SourceKind kind = SourceKind::bpf;
  CaptureOptions capture;  // The part of the request that this source supports.
  bool needs_fragment = false;
  Warnings notices;
};

// Throws if the options contradict each other.
void check_request(const SourceRequest& request);

// Lowers the options to what the source supports, and adds the variables that naming and blame need.
CaptureOptions supported_capture(SourceKind kind, CaptureOptions capture);

// May fork, so call this before any thread starts. A source that was asked for by name never falls back.
ChosenSource choose_source(const SourceRequest& request, Command& command,
                           const std::optional<Identity>& identity, const EventSink& sink);

// For `ktrace live`, which can change no build's environment.
ChosenSource choose_source(const SourceRequest& request, const Scope& scope, const EventSink& sink);

// The makes that a command is likely to run, to be probed before any of them starts.
std::vector<std::string> likely_makes(const std::vector<std::string>& command);

}  // namespace ktrace::record
