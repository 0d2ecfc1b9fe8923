// Adds up a segment's images, and writes the sums as a summary.
#include <zlib.h>

#include <map>
#include <new>
#include <tuple>
#include <unordered_map>
#include <unordered_set>

#include "base/hash.h"
#include "base/text.h"
#include "model/recipe_ending.h"
#include "model/totals.h"
#include "store/summary/column_table.h"
#include "store/summary/layout.h"
#include "store/summary/summary.h"

namespace ktrace::store {
namespace {

using namespace summary;

// The images of one row, as they are added.
struct OpenSum {
  Id job = 0, package = 0;
  Nanos start{};
  Totals totals{};
  bool continued = false;
  RecipeEnding ending{};

  void add(const Image& image, Nanos segment_end) {
    if (totals.covered_until == Nanos::min()) totals.covered_until = start = image.start;
    totals.add(image, image.start, image.end.value_or(segment_end));
    continued |= image.continued;
  }

  [[nodiscard]] SumRow row() const {
    const Nanos span = totals.covered_until - start;
    return {.job = job,
            .package = package,
            .start = start,
            .span = span,
            .gaps = span - totals.wall,
            .processes = totals.processes,
            .execs = totals.execs,
            .running = totals.running,
            .partial = totals.partial,
            .continued = continued,
            .pid = continued || totals.running > 0 ? ending.pid() : 0,
            .wait_status = ending.wait_status(),
            .counters = totals.counters};
  }
};

// Adds up images by recipe. Jobs that are named alike share a row, which takes the id of the last of them.
// But a later segment may give a job a better name, and so a job that may yet get one keeps a row of its own.
class RecipeSums {
 public:
  RecipeSums(Reader& segment, Nanos segment_end) : segment_end_(segment_end) {
    constexpr std::chrono::seconds kLongestWaitForAName(10);
    segment.for_each_job([&](const Job& job) { jobs_[job.id] = job; });
    segment.for_each_image(ImageParts::sums, [&](const Image& image) {
      const auto job = jobs_.find(image.job);
      const bool may_get_name =
          job != jobs_.end() ? !job->second.is_named() : image.end > segment_end - kLongestWaitForAName;
      if (image.continued || !image.end || may_get_name) kept_apart_.insert(image.job);
      return true;
    });
  }

  void keep_apart(Id job) { kept_apart_.insert(job); }

  void add(const Image& image) {
    static const Job unknown;
    const auto found = jobs_.find(image.job);
    const Job& job = found != jobs_.end() ? found->second : unknown;
    const bool apart = kept_apart_.contains(image.job);
    OpenSum*& known = sum_of_job_[{image.job, image.package}];
    if (known == nullptr)
      known = &sums_[{image.package, apart ? image.job : 0, job.dir, job.name, job.kind, job.named_by_key()}];
    OpenSum& sum = *known;
    sum.job = std::max(sum.job, apart ? image.job : job.id);
    sum.package = image.package;
    sum.add(image, segment_end_);
    sum.ending.add(job, image);
  }

  void append_to(std::string& section) const {
    std::vector<SumRow> rows;
    rows.reserve(sums_.size());
    std::unordered_set<Id> merged;
    for (const auto& [owner, sum] : sum_of_job_) merged.insert(owner.first);
    for (const auto& [key, sum] : sums_) merged.erase(rows.emplace_back(sum.row()).job);
    std::ranges::sort(rows, {}, [](const SumRow& row) { return std::pair(row.package, row.job); });
    // Jobs come in the order of the sums, which puts like names together. One that has no image here may
    // name the images of an earlier segment.
    std::vector<format2::JobRow> jobs;
    const auto keep = [&](Id id) {
      const auto job = jobs_.find(id);
      if (job != jobs_.end() && merged.insert(id).second) jobs.push_back({job->second});
    };
    for (const SumRow& row : rows) keep(row.job);
    for (const auto& [id, job] : jobs_) keep(id);
    for (format2::JobRow& job : jobs) job.parent = 0;
    ColumnWriter::append_table(section, jobs);
    ColumnWriter::append_table(section, rows);
  }

 private:
  using Key = std::tuple<Id, Id, std::string_view, std::string_view, JobKind, std::string_view>;

  Nanos segment_end_;
  std::map<Id, Job> jobs_;
  std::unordered_set<Id> kept_apart_;
  std::map<Key, OpenSum> sums_;
  std::map<std::pair<Id, Id>, OpenSum*> sum_of_job_;  // By job and package.
};

// A child that execs just after the segment's end may then get another job or package. A report gives those
// to all of the image, so the summary must too.
std::unordered_map<Id, std::pair<Id, Id>> later_owners_in(Reader* next) {
  std::unordered_map<Id, std::pair<Id, Id>> owners;
  if (next == nullptr || next->run().tier != Tier::processes) return owners;
  next->for_each_image(ImageParts::sums, [&](const Image& image) {
    if (image.continued) owners[image.id] = {image.job, image.package};
    return image.continued;
  });
  return owners;
}

std::string run_section(const Run& run) {
  std::vector<SummaryRunRow> runs = {
      {{1, run, std::string(name_of(run.source)), std::string(name_of(run.detail)), shell_line(run.command),
        run.measured.bits()}}};
  std::vector<format2::LossRow> losses;
  for (const auto& [loss, events] : run.lost) losses.push_back({0, static_cast<int64_t>(loss), events});
  std::vector<NoteRow> notes;
  notes.reserve(run.warnings.size());
  for (const Warning& warning : run.warnings)
    notes.push_back({static_cast<uint8_t>(warning.kind), warning.numbers, shell_line(warning.words)});
  std::string section;
  ColumnWriter::append_table(section, runs);
  ColumnWriter::append_table(section, losses);
  ColumnWriter::append_table(section, notes);
  return section;
}

std::string package_section(Reader& segment, const std::map<Id, OpenSum>& sums) {
  std::vector<format2::PackageRow> packages;
  segment.for_each_package([&](const Package& package) { packages.push_back({package}); });
  std::vector<SumRow> rows;
  rows.reserve(sums.size());
  for (const auto& [package, sum] : sums) rows.push_back(sum.row());
  std::string section;
  ColumnWriter::append_table(section, packages);
  ColumnWriter::append_table(section, rows);
  return section;
}

std::string file_of(const std::array<std::string, kSections>& sections) {
  Header header;
  std::string file(sizeof header, '\0');
  for (size_t index = 0; index < sections.size(); ++index) {
    const std::string& plain = sections.at(index);
    if (plain.empty()) continue;
    uLongf size = compressBound(plain.size());
    std::string stored(size, '\0');
    if (compress(reinterpret_cast<Bytef*>(stored.data()), &size, reinterpret_cast<const Bytef*>(plain.data()),
                 plain.size()) != Z_OK)
      throw std::bad_alloc();
    stored.resize(size);
    header.sections.at(index) = {static_cast<uint32_t>(size), static_cast<uint32_t>(plain.size()),
                                 hash_bytes(stored)};
    file += stored;
  }
  std::ranges::copy(std::bit_cast<std::array<char, sizeof header>>(header), file.begin());
  return file;
}

}  // namespace

std::string summarize(Reader& segment, Reader* next, const Run& run) {
  const Nanos end = run.offset + run.wall;
  const auto later_owners = later_owners_in(next);
  std::map<Id, OpenSum> packages;
  std::optional<RecipeSums> recipes;
  if (run.tier == Tier::recipes) recipes.emplace(segment, end);
  segment.for_each_image(ImageParts::sums, [&](Image& image) {
    if (const auto later = later_owners.find(image.id); later != later_owners.end()) {
      std::tie(image.job, image.package) = later->second;
      if (recipes) recipes->keep_apart(image.job);
    }
    packages.try_emplace(image.package, OpenSum{0, image.package}).first->second.add(image, end);
    if (recipes) recipes->add(image);
    return true;
  });
  std::array<std::string, kSections> sections = {run_section(run), package_section(segment, packages)};
  if (recipes) recipes->append_to(sections[kRecipeSection]);
  return file_of(sections);
}

}  // namespace ktrace::store
