// What wrapping a command and recording a host have in common.
#pragma once

#include "attribute/attributor.h"
#include "base/mounts.h"
#include "capture/procfs/host_time.h"
#include "model/source.h"
#include "record/spool.h"

namespace ktrace::record {

// What is known of a run as it starts.
Run describe_run(const std::vector<std::string>& command, SourceKind source, const CaptureOptions& capture,
                 attribute::Arguments arguments);

attribute::MaskOptions mask_options(attribute::Arguments arguments);

attribute::BlameOptions blame_options(const CaptureOptions& capture, Mounts& mounts);

// Hands the spool what is alive. False if it had no room for that.
bool publish_live(attribute::Attributor& attributor, Spool& spool, bool last);

// Adds what the source knows by now.
void add_health(Run& run, Health health);

// Warns of what was cut, or read too late.
void add_gaps(Run& run, attribute::Attributor& attributor);

// Warns if the hypervisor has stolen enough, since the run began, to skew its seconds by cause.
void add_stolen_time(Run& run, const std::optional<capture::HostTime>& at_start);

}  // namespace ktrace::record
