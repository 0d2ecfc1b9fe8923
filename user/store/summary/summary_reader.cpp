// Reads a summary as if it were a segment whose images are sums. It holds only the open file, and reads a
// section again each time that it is asked for.
#include <fmt/format.h>
#include <sys/stat.h>
#include <zlib.h>

#include <algorithm>
#include <cerrno>

#include "base/files.h"
#include "base/hash.h"
#include "base/text.h"
#include "store/recording_file.h"
#include "store/summary/column_table.h"
#include "store/summary/layout.h"
#include "store/summary/summary.h"

namespace ktrace::store {
namespace {

using namespace summary;

std::optional<Header> header_of(const Fd& file) {
  Header header;
  const bool whole = pread(file.get(), &header, sizeof header, 0) == sizeof header;
  return whole && header.magic == kMagic ? std::optional(header) : std::nullopt;
}

class SummaryReader : public Reader {
 public:
  SummaryReader(std::string path, Tier sums) : path_(std::move(path)) {
    read_header();
    read_run();
    by_recipe_ = sums == Tier::recipes && run_.tier == Tier::recipes;
  }

  [[nodiscard]] const std::string& path() const override { return path_; }
  [[nodiscard]] const Run& run() const override { return run_; }

  void check_names() override {}
  void check_all() override {
    for (const Section index : {kPackageSection, kRecipeSection}) static_cast<void>(section(index));
  }

  void for_each_image(ImageParts /*parts*/, const std::function<bool(Image&)>& visit) override {
    std::vector<SumRow> rows = sums_in(by_recipe_ ? kRecipeSection : kPackageSection);
    std::ranges::stable_sort(rows, {}, &SumRow::start);
    for (const SumRow& row : rows) {
      Image image = image_of(row);
      if (!visit(image)) return;
    }
  }

  void for_each_job(const std::function<void(const Job&)>& visit) override {
    if (by_recipe_) std::ranges::for_each(first_table<format2::JobRow>(kRecipeSection), visit);
  }

  void for_each_package(const std::function<void(const Package&)>& visit) override {
    std::ranges::for_each(first_table<format2::PackageRow>(kPackageSection), visit);
  }

  void for_each_blame(const std::function<void(const Blame&)>& /*visit*/) override {}
  std::optional<Image> image(Id /*id*/) override { return std::nullopt; }
  std::optional<Compile> compile(Id /*id*/) override { return std::nullopt; }
  std::optional<Program> program(Id /*id*/) override { return std::nullopt; }
  Id last_id(FactKind /*kind*/) override { return 0; }

 private:
  void read_header() {
    errno = 0;
    file_ = open_regular(path_);
    if (!file_ && errno != 0)
      throw system_error("cannot read " + path_, errno, errno == EMFILE ? "raise ulimit -n" : kRecordFix);
    const auto header = header_of(file_);
    if (!header) throw Error(path_ + " is not a ktrace recording", kRecordFix, ErrorKind::not_a_recording);
    header_ = *header;
    if (header_.version != kVersion) {
      throw Error(fmt::format("{} is a summary of version {}, and this ktrace reads version {}", path_,
                              header_.version, kVersion),
                  "upgrade ktrace", ErrorKind::newer_format);
    }
    struct stat status {};
    if (fstat(file_.get(), &status) != 0 || status.st_size != offset_of(kSections))
      throw damaged_file(path_, "its end is missing");
  }

  void read_run() {
    const std::string plain = section(kRunSection);
    std::string_view rest = plain;
    const auto runs = ColumnReader::take_table<SummaryRunRow>(path_, rest);
    if (runs.size() != 1) throw damaged_file(path_, "it does not say what was run");
    run_ = runs[0].run;
    run_.source = static_cast<SourceKind>(place_among(kSourceNames, runs[0].source));
    run_.detail = static_cast<Detail>(place_among(kDetailNames, runs[0].detail));
    run_.command = split_shell_line(runs[0].command);
    run_.measured = Measures::from_bits(runs[0].measured);
    run_.tier = header_.sections[kRecipeSection].stored_bytes > 0 ? Tier::recipes : Tier::packages;
    for (const auto& loss : ColumnReader::take_table<format2::LossRow>(path_, rest))
      run_.lost[loss_numbered(loss.kind)] += loss.events;
    for (const NoteRow& note : ColumnReader::take_table<NoteRow>(path_, rest))
      run_.warnings.push_back(
          {static_cast<Warning::Kind>(note.kind), note.numbers, split_shell_line(note.words)});
  }

  [[nodiscard]] size_t place_among(std::span<const std::string_view> names, std::string_view name) const {
    const auto found = std::ranges::find(names, name);
    if (found == names.end()) throw damaged_file(path_, "its source or level of detail is of no known kind");
    return static_cast<size_t>(found - names.begin());
  }

  [[nodiscard]] off_t offset_of(Section index) const {
    off_t offset = sizeof header_;
    for (const Header::Extent& each : std::span(header_.sections).first(index)) offset += each.stored_bytes;
    return offset;
  }

  [[nodiscard]] std::string section(Section index) const {
    constexpr size_t kBestRatioOfZlib = 1032;
    const auto [stored_bytes, plain_bytes, checksum] = header_.sections.at(index);
    if (stored_bytes == 0) return {};
    std::string stored(stored_bytes, '\0');
    if (pread(file_.get(), stored.data(), stored.size(), offset_of(index)) != std::ssize(stored) ||
        hash_bytes(stored) != checksum || plain_bytes > stored.size() * kBestRatioOfZlib)
      throw damaged_file(path_, "it does not match its checksums");
    std::string plain(plain_bytes, '\0');
    uLongf size = plain.size();
    if (uncompress(reinterpret_cast<Bytef*>(plain.data()), &size,
                   reinterpret_cast<const Bytef*>(stored.data()), stored.size()) != Z_OK ||
        size != plain.size())
      throw damaged_file(path_, "it cannot be unpacked");
    return plain;
  }

  template <typename Row>
  [[nodiscard]] std::vector<Row> first_table(Section index) const {
    const std::string plain = section(index);
    std::string_view rest = plain;
    return ColumnReader::take_table<Row>(path_, rest);
  }

  [[nodiscard]] std::vector<SumRow> sums_in(Section index) const {
    const std::string plain = section(index);
    std::string_view rest = plain;
    ColumnReader::skip_table(path_, rest);
    return ColumnReader::take_table<SumRow>(path_, rest);
  }

  [[nodiscard]] Image image_of(const SumRow& row) const {
    Image image;
    image.job = by_recipe_ ? row.job : kThinnedJob;
    image.package = row.package;
    image.pid = row.pid;
    image.tool = kThinnedRow;
    image.start = row.start;
    if (row.running == 0) image.end = row.start + row.span;
    image.partial = row.partial;
    image.continued = row.continued;
    image.wait_status = row.wait_status;
    image.counters = row.counters;
    image.sum = {row.processes, row.execs, row.running, row.span - row.gaps};
    return image;
  }

  std::string path_;
  Fd file_;
  Header header_;
  Run run_;
  bool by_recipe_ = false;
};

}  // namespace

std::unique_ptr<Reader> read_summary(const std::string& path, Tier sums) {
  return std::make_unique<SummaryReader>(path, sums);
}

bool looks_like_summary(const Fd& file) { return header_of(file).has_value(); }

}  // namespace ktrace::store
