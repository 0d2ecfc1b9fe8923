// What the ids in the probes' sums stand for. bpf/searches.h and bpf/files.h have the schemes.
//
// To bound its memory, this forgets steps a generation at a time. The probes send a step anew the first time
// that they use it in each generation, and a snapshot shows the steps that threads still hold.
#pragma once

#include <span>

#include "abi.h"
#include "base/flat_table.h"
#include "model/events.h"

namespace ktrace::capture {

Family family_of_role(__u8 role);

class LookupSteps {
 public:
  LookupSteps();

  // Returns false if the record is malformed.
  bool add(const kt_step& step, std::string_view text);
  void add_cwd(__u64 fingerprint, const std::string& path);

  // `file` is null for one that is of no interest.
  void add_file(__u64 id, SharedFile file, FilesUsed::How how);

  // The times are the probes' own, with no correction. The sums that are of files are added to `files`.
  LookupsSummed read(__u64 cwd, std::span<const kt_lookup_sum> sums, FilesUsed& files);

  // Keeps what a live thread has yet to send from being forgotten.
  void keep(__u64 cwd, std::span<const kt_lookup_sum> sums);

  [[nodiscard]] bool is_generation_full() const { return generation_bytes_ > kGenerationBytes; }
  // Returns the number to give to the probes. Then take a snapshot, and call forget_old.
  __u64 begin_generation();
  void forget_old();

  // Sums that were dropped because their step was not known.
  [[nodiscard]] int64_t lost() const { return lost_; }

 private:
  static constexpr size_t kGenerationBytes = 8 << 20;

  struct Entry {
    std::shared_ptr<const LookupStep> step;
    __u64 generation = 0;
    bool is_file = false;
    __u64 id = 0;
    SharedFile file{};  // These two stand in for the step, if there is none.
    FilesUsed::How how{};
  };

  void add_fixed_mappings();
  Entry* find(__u64 id);
  void store(__u64 id, Entry entry);

  FlatTable<Entry> entries_;  // A working directory is here too, as a step's path.
  __u64 generation_ = 0;
  size_t generation_bytes_ = 0;
  int64_t lost_ = 0;
};

}  // namespace ktrace::capture
