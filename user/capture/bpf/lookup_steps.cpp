#include "capture/bpf/lookup_steps.h"

#include <array>

#include "base/hash.h"

namespace ktrace::capture {
namespace {

int64_t times_of(const kt_lookup_sum& sum) {
  return static_cast<int64_t>(sum.cpu_ns_and_times % (1U << KT_SUM_TIMES_BITS));
}

bool is_complement(const kt_lookup_sum& sum) { return sum.step % 2 == 0; }

__u64 step_of(const kt_lookup_sum& sum) { return is_complement(sum) ? ~sum.step : sum.step; }

// In the order of kt_mapping.
constexpr std::array kMappingNames = {kHeapMapping, kAnonymousMapping, kStackMapping, kUnknownMapping};

}  // namespace

Family family_of_role(__u8 role) {
  constexpr std::array kFamilies = {Family::none,     Family::stat,   Family::open,   Family::access,
                                    Family::readlink, Family::create, Family::remove, Family::none,
                                    Family::none,     Family::exec,   Family::exit};
  static_assert(kFamilies[KT_ROLE_READLINK] == Family::readlink && kFamilies[KT_ROLE_EXEC] == Family::exec);
  return role < kFamilies.size() ? kFamilies.at(role) : Family::none;
}

LookupSteps::LookupSteps() { add_fixed_mappings(); }

void LookupSteps::add_fixed_mappings() {
  for (size_t mapping = 0; mapping < kMappingNames.size(); ++mapping)
    add_file(KT_MAPPING_ID(mapping), share({std::string(kMappingNames.at(mapping))}),
             FilesUsed::How::faulted);
}

void LookupSteps::add_file(__u64 id, SharedFile file, FilesUsed::How how) {
  store(id, {.step = nullptr, .file = std::move(file), .how = how});
}

bool LookupSteps::add(const kt_step& step, std::string_view text) {
  if (step.kind > KT_STEP_FILE || step.outcome > KT_HIT) return false;
  if (const Entry* known = find(step.id)) {
    store(step.id, *known);
    return true;
  }
  LookupStep added{nullptr, std::string(text), family_of_role(step.role), static_cast<Outcome>(step.outcome)};
  if (step.kind == KT_STEP_IN_DIRECTORY) added.path += kAnyName;
  if (step.previous != 0) {
    const Entry* previous = find(step.previous);
    if (previous == nullptr || !previous->step)
      return true;  // Each use of this step will be counted as lost.
    added.previous = previous->step;
    added.misses = added.previous->misses;
    if (added.previous->outcome != Outcome::miss || added.misses > KT_SEARCH_STEPS) return false;
  }
  added.misses += added.outcome == Outcome::miss ? 1 : 0;
  added.update_fingerprint();
  store(step.id, {std::make_shared<const LookupStep>(std::move(added)), 0, step.kind == KT_STEP_FILE});
  return true;
}

void LookupSteps::add_cwd(__u64 fingerprint, const std::string& path) {
  const Entry* known = find(fingerprint);
  if (known == nullptr || !known->step || known->step->path != path) {
    store(fingerprint,
          {std::make_shared<const LookupStep>(LookupStep{nullptr, path, Family::none, Outcome::hit})});
  } else if (known->generation != generation_) {
    store(fingerprint, *known);
  }
}

LookupSteps::Entry* LookupSteps::find(__u64 id) {
  return entries_.find(hash_number(id), [id](const Entry& entry) { return entry.id == id; });
}

void LookupSteps::store(__u64 id, Entry entry) {
  constexpr size_t kBytesBesideText = 176;
  generation_bytes_ += kBytesBesideText + (entry.step   ? entry.step->path.size()
                                           : entry.file ? entry.file->path.size()
                                                        : 0);
  entry.generation = generation_;
  entry.id = id;
  if (Entry* known = find(id)) {
    *known = std::move(entry);
  } else {
    entries_.insert(hash_number(id), std::move(entry));
  }
}

LookupsSummed LookupSteps::read(__u64 cwd, std::span<const kt_lookup_sum> sums, FilesUsed& files) {
  LookupsSummed summed;
  // Another thread may have changed the process's directory since these lookups.
  if (const Entry* base = find(cwd); cwd != 0 && base != nullptr && base->step)
    summed.base = base->step->path;
  for (const kt_lookup_sum& sum : sums) entries_.prefetch(hash_number(step_of(sum)));
  summed.searches.reserve(sums.size());
  summed.files.reserve(sums.size());
  for (const kt_lookup_sum& sum : sums) {
    const int64_t times = times_of(sum);
    const Entry* entry = find(step_of(sum));
    if (entry == nullptr) {
      lost_ += std::max<int64_t>(times, 1);
      continue;
    }
    const Nanos cpu(sum.cpu_ns_and_times >> KT_SUM_TIMES_BITS);
    if (entry->step) {
      (entry->is_file ? summed.files : summed.searches).push_back({entry->step, times, cpu});
    } else if (entry->file) {
      files.uses.push_back(
          {entry->file, is_complement(sum) ? FilesUsed::How::timed_faults : entry->how, times, cpu});
    }
  }
  return summed;
}

void LookupSteps::keep(__u64 cwd, std::span<const kt_lookup_sum> sums) {
  const auto keep_one = [this](__u64 id) {
    if (Entry* entry = find(id)) entry->generation = generation_;
  };
  keep_one(cwd);
  for (const kt_lookup_sum& sum : sums) keep_one(step_of(sum));
}

__u64 LookupSteps::begin_generation() {
  generation_bytes_ = 0;
  ++generation_;
  add_fixed_mappings();
  return generation_;
}

// The generation before this one stays too, for a probe that was in the middle of a lookup during the
// snapshot.
void LookupSteps::forget_old() {
  entries_.erase_if([this](const Entry& each) { return each.generation + 1 < generation_; });
}

}  // namespace ktrace::capture
