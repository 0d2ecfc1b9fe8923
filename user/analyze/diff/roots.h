// Finds the folders that a build's paths lie under, so that two builds in different places can be compared.
#pragma once

#include <array>
#include <map>
#include <string>
#include <unordered_map>
#include <vector>

#include "analyze/views/image_scan.h"

namespace ktrace::analyze {

// Where a build ran, where its recipes did, and the folders that hold all its objects and all its sources.
enum Root : uint8_t { kWorking, kRecipes, kObjects, kSources };
using Roots = std::array<std::string, 4>;

// "" has the roots of all packages together.
using RootsByPackage = std::map<std::string, Roots>;

class RootFinder {
 public:
  // Call with every image, wanted or not.
  void add(const ScannedImage& scanned);

  // The roots of objects and sources are empty unless asked for, since each compile must be read for them.
  [[nodiscard]] RootsByPackage roots(bool of_compiles) const;

 private:
  // What ran in one package of one recording.
  struct Work {
    store::Recording* recording;
    Id package;
    std::string recipes_root{};
    std::vector<Id> compiles{};  // Some are here more than once.
  };

  const store::Recording* recording_ = nullptr;
  std::unordered_map<Id, size_t> places_;  // In `work_`, by the id of a package of `recording_`.
  std::vector<Work> work_;
  Id last_job_ = -1, last_compile_ = 0, last_package_ = 0;  // The ids in the previous image.
  std::string working_dir_;
};

}  // namespace ktrace::analyze
