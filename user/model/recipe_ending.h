// How a recipe ended: as the first process of its last line did. Of several builders in one directory, any
// that failed counts.
#pragma once

#include <optional>
#include <tuple>

#include "model/facts.h"

namespace ktrace::inline model {

class RecipeEnding {
 public:
  void add(const Job& job, const Image& image) {
    if (job.kind != JobKind::target && job.kind != JobKind::crate && !job.is_builder()) return;
    if (job.is_builder() && wait_status_.value_or(0) != 0) return;
    if (job.is_builder() ? image.job != line_ : image.job > line_)
      std::tie(line_, pid_) = std::tie(image.job, image.pid);
    if (image.sum && !image.wait_status) return;  // Its process ended in another segment.
    if (image.job == line_ && image.pid == pid_) wait_status_ = image.wait_status;
  }

  [[nodiscard]] std::optional<int> wait_status() const { return wait_status_; }
  // The process that decides it, or 0.
  [[nodiscard]] int pid() const { return pid_; }

 private:
  Id line_ = 0;
  int pid_ = 0;
  std::optional<int> wait_status_;
};

}  // namespace ktrace::inline model
