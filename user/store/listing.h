// Lists the files that some paths name, without opening any.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "store/period.h"
#include "store/segment_names.h"

namespace ktrace::store {

struct ListedFile {
  std::string path;
  bool in_folder = false;  // The user named only its folder.
  std::optional<SegmentName> name{};
};

// Each path is a recording, or a folder whose recordings are, with those of the folders in it. Segments whose
// names show that they lie outside the period are left out, and a file that has two names comes once.
std::vector<ListedFile> list_files(const std::vector<std::string>& paths, const Period& period);

}  // namespace ktrace::store
