// The one folder that holds all that a group leaves on the host, or names it.
//
// Its owner keeps it locked. In it is a list of the folders that were made elsewhere, such as cgroups, each
// written down before it is made. So whoever finds it unlocked can finish the job of one who was killed.
#pragma once

#include <optional>
#include <string>

#include "base/error.h"
#include "base/handle.h"

namespace ktrace::bench {

class Scratch {
 public:
  // If it cannot be made, those who ask for it are told why.
  explicit Scratch(const std::string& dir);
  ~Scratch();
  Scratch(const Scratch&) = delete;
  Scratch& operator=(const Scratch&) = delete;

  [[nodiscard]] const std::string& path() const;

  // Gives a name in `parent` that will be removed with this folder.
  [[nodiscard]] std::string claim_in(const std::string& parent, int number) const;

 private:
  std::string path_;
  Fd lock_, claims_;
  std::optional<Error> refusal_;
};

// Removes those in `dir` that are ours and have lost their owner.
void sweep_scratch(const std::string& dir);

}  // namespace ktrace::bench
