#include "record/choose_source.h"

#include <fmt/format.h>

#include <cstdlib>

#include "attribute/blame.h"
#include "attribute/builders/builder_types.h"
#include "base/capabilities.h"
#include "base/files.h"
#include "base/path.h"
#include "capture/helper/helper.h"
#include "capture/helper/sudo.h"
#include "capture/start.h"
#include "model/programs.h"
#include "record/source_notices.h"

namespace ktrace::record {
namespace {

using enum SourceKind;

constexpr std::array kBestFirst = {bpf, ptrace, connector, proc};
constexpr std::array kBestLiveFirst = {bpf, connector, proc};

StartedSource start_tracer(const WatchRequest& watch, Command& command,
                           const std::optional<Identity>& identity, const EventSink& sink) {
  command.prepare(Preparation::allow_tracing);
  StartedSource started = capture::start_in_child(watch, identity, sink);
  if (const int error = watch.options.seccomp ? command.prepare(Preparation::filter_lookups) : 0)
    throw system_error("cannot install a seccomp filter", error, "leave out --seccomp");
  return started;
}

void require_own_scope(const Scope& scope) {
  if (!has_file_capabilities() || (scope.kind == Scope::Kind::user && scope.id == getuid())) return;
  throw Error("with file capabilities, ktrace watches only your own processes",
              "give --uid " + std::to_string(getuid()) + ", or run it as root");
}

// The sources that may be tried, and why the better ones would not start.
class Candidates {
 public:
  explicit Candidates(const SourceRequest& request)
      : required_(request.capture.names == NameMethod::uprobe ? bpf
                  : request.capture.seccomp                   ? ptrace
                                                              : request.kind),
        request_(request) {}

  [[nodiscard]] CaptureOptions capture_for(SourceKind kind) const {
    CaptureOptions capture = supported_capture(kind, request_.capture);
    capture.counts_packages = !request_.counted_packages.empty();
    return capture;
  }

  [[nodiscard]] std::span<const SourceKind> among(std::span<const SourceKind> all) const {
    return required_ == automatic ? all : std::span(&required_, 1);
  }

  // False if no other source may be tried.
  bool note_refusal(SourceKind kind, const Error& error) {
    refusals_ += (refusals_.empty() ? "" : "; ") + std::string(error.what());
    if (kind == bpf) fix_for_bpf_ = error.fix();
    return required_ == automatic;
  }

  [[nodiscard]] ChosenSource accept(const WatchRequest& watch, std::unique_ptr<Source> source) const {
    ChosenSource chosen{std::move(source), watch.kind, watch.options, false, {}};
    if (!refusals_.empty()) {
      chosen.notices.push_back(
          {Warning::Kind::source_fell_back, {}, {std::string(name_of(watch.kind)), refusals_, fix_for_bpf_}});
    }
    if (auto limits = limits_of(watch.kind, watch.options)) chosen.notices.push_back(std::move(*limits));
    if (request_.capture.detail == Detail::light && watch.options.detail != Detail::light) {
      chosen.notices.push_back({Warning::Kind::light_needs_bpf,
                                {watch.options.counts_packages},
                                {std::string(name_of(watch.kind))}});
    }
    return chosen;
  }

  [[nodiscard]] Error none_works() const {
    return Error("no source works here: " + refusals_, "ktrace doctor gives the fix for each");
  }

 private:
  SourceKind required_;
  const SourceRequest& request_;
  std::string refusals_, fix_for_bpf_;
};

}  // namespace

CaptureOptions supported_capture(SourceKind kind, CaptureOptions capture) {
  if (kind == connector || kind == proc ||
      (kind == ptrace && measures_of(capture.detail).has(Measure::cause_samples)))
    capture.detail = Detail::process;
  capture.all_paths &= capture.detail == Detail::full;
  std::ranges::move(attribute::builder_variables(capture.names), std::back_inserter(capture.variables));
  if (capture.detail == Detail::full)
    capture.variables.insert(capture.variables.end(), attribute::kSearchVariables.begin(),
                             attribute::kSearchVariables.end());
  return capture;
}

std::vector<std::string> likely_makes(const std::vector<std::string>& command) {
  std::vector<std::string> names = {"make", "gmake", "/usr/bin/make"};
  if (const char* named = std::getenv("MAKE")) names.emplace_back(named);
  std::ranges::copy_if(command, std::back_inserter(names),
                       [](const auto& word) { return is_make(base_name(word)); });
  std::vector<std::string> paths;
  for (const std::string& name : names) {
    if (const ProgramSearch found = find_program(name); found.error == 0) paths.push_back(found.path);
  }
  return paths;
}

void check_request(const SourceRequest& request) {
  const CaptureOptions& capture = request.capture;
  const auto refuse_with_source = [&](bool wrong, const std::string& option, const std::string& sources) {
    if (wrong && request.kind != automatic)
      throw Error(option + " needs --source " + sources, "leave out one of the two");
  };
  if (capture.all_paths && capture.detail != Detail::full)
    throw Error("--paths needs --detail full", "leave out one of the two options");
  if (!request.counted_packages.empty() && capture.detail != Detail::light)
    throw Error("--count-package needs --detail light",
                "add that, or leave --count-package out: --detail count and full count every package");
  if (capture.seccomp && capture.detail != Detail::lookups)
    throw Error("--seccomp needs --detail lookups", "leave out one of the two options");
  if (capture.seccomp && (request.sudo || capture.names == NameMethod::uprobe))
    throw Error("--seccomp is for ptrace, and --sudo and --names uprobe are not", "leave out one of the two");
  refuse_with_source(capture.all_paths && request.kind != bpf && request.kind != ptrace, "--paths",
                     "bpf or ptrace");
  refuse_with_source(capture.seccomp && request.kind != ptrace, "--seccomp", "ptrace");
  refuse_with_source(capture.names == NameMethod::uprobe && request.kind != bpf, "--names uprobe", "bpf");
  refuse_with_source(request.sudo && request.kind != bpf && request.kind != connector, "--sudo",
                     "bpf or connector");
}

ChosenSource choose_source(const SourceRequest& request, Command& command,
                           const std::optional<Identity>& identity, const EventSink& sink) {
  Candidates candidates(request);
  for (const SourceKind kind : candidates.among(kBestFirst)) {
    const WatchRequest watch{kind, candidates.capture_for(kind), command.pid(), likely_makes(command.argv())};
    StartedSource started;
    bool may_fall_back = true;
    try {
      if (kind == ptrace) {
        started = start_tracer(watch, command, identity, sink);
      } else if (request.sudo && kind != proc && geteuid() != 0) {
        may_fall_back = false;  // A wrong password is an error, and no reason to fall back.
        Fd helper = capture::elevate_helper();
        may_fall_back = true;
        started = capture::start_remote(std::move(helper), 0, watch, sink);
      } else {
        started = capture::start_source(watch, sink);
      }
    } catch (const Error& error) {
      command.check_alive();
      if (!may_fall_back || !candidates.note_refusal(kind, error)) throw;
      continue;
    }
    ChosenSource chosen = candidates.accept(watch, std::move(started.source));
    const NameMethod names = chosen.capture.names;
    chosen.needs_fragment = names == NameMethod::fragment || !started.uprobes_refused.empty() ||
                            (names == NameMethod::automatic && kind != bpf);
    explain_names(chosen, started.uprobes_refused);
    if ((kind == bpf || kind == connector) && !request.sudo) command.withhold_capabilities();
    return chosen;
  }
  throw candidates.none_works();
}

ChosenSource choose_source(const SourceRequest& request, const Scope& scope, const EventSink& sink) {
  if (request.kind == ptrace)
    throw Error("ptrace can watch only a command that it starts",
                "wrap the builder: ktrace --source ptrace -- CMD");
  if (request.capture.names == NameMethod::fragment)
    throw Error("--names fragment changes a build's environment, which ktrace live cannot", "leave it out");
  require_own_scope(scope);
  Candidates candidates(request);
  for (const SourceKind kind : candidates.among(kBestLiveFirst)) {
    const WatchRequest watch{kind, candidates.capture_for(kind), 0, likely_makes({}), scope};
    StartedSource started;
    try {
      started = capture::start_source(watch, sink);
    } catch (const Error& error) {
      const bool needs_root = error.kind() == ErrorKind::no_privilege;
      const Error refusal(error.what(), needs_root ? "run ktrace live as root" : error.fix());
      if (!candidates.note_refusal(kind, refusal)) throw Error(refusal);
      continue;
    }
    ChosenSource chosen = candidates.accept(watch, std::move(started.source));
    explain_live_names(chosen, started.uprobes_refused);
    return chosen;
  }
  throw candidates.none_works();
}

}  // namespace ktrace::record
