// What a pipeline may find out for itself, apart from its source's events. A replay finds out nothing.
#pragma once

#include "attribute/blame.h"
#include "attribute/build_files.h"
#include "attribute/masking/masker.h"
#include "base/files.h"
#include "base/mounts.h"

namespace ktrace::record {

struct HostAccess {
  attribute::BuildFiles files;
  attribute::PathTest path_exists;
  attribute::MountFinder find_mount;
};

inline HostAccess this_host(Mounts& mounts, attribute::BuildFiles files) {
  return {std::move(files), is_cached_path, std::bind_front(&Mounts::find, &mounts)};
}

}  // namespace ktrace::record
