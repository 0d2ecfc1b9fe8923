// Reads format 1. It has no checksums, so only damage that breaks its structure is noticed.
#include "base/text.h"
#include "store/formats.h"
#include "store/string_cache.h"
#include "store/varints.h"

namespace ktrace::store {
namespace {

// An image's `counters` holds these in turn: each as one more than its value, or as 0 if it is absent.
constexpr auto kPackedCounters = [] {
  using enum Counter;
  return std::array{run_ns,       user_tick_ns,    system_tick_ns, syscalls,     errors,       stat,
                    stat_failed,  fstat,           open,           open_failed,  access,       access_failed,
                    readlink,     readlink_failed, faults,         minor_faults, major_faults, max_rss_bytes,
                    lookup_ns,    io_ns,           memory_ns,      fault_ns,     spawn_ns,     exit_ns,
                    other_ns,     wait_ns,         child_wait_ns,  startup_ns,   overhead_ns,  samples,
                    timed_faults, read_bytes,      written_bytes};
}();

std::string image_query(ImageParts parts) {
  return std::string(
             "SELECT id, job, compile, package, tool, start_ns, end_ns, forked, execed, partial, continued, "
             "counters") +
         (parts == ImageParts::all ? ", pid, wait_status, parent, program, ppid, cwd, calls"
                                   : ", pid, wait_status") +
         " FROM image";
}

std::optional<int> narrow(std::optional<int64_t> value) {
  return value ? std::optional(static_cast<int>(*value)) : std::nullopt;
}

// Format 1 tells what a job is only by its name, and by the word for how it got that.
void classify(Job& job, const std::string& named_by) {
  job.named_by = named_by.empty()         ? NamedBy::nothing
                 : named_by == "program"  ? NamedBy::program
                 : named_by == "fragment" ? NamedBy::fragment
                 : named_by == "inferred" ? NamedBy::inference
                                          : NamedBy::builder;
  job.builder = job.named_by == NamedBy::builder ? named_by : "";
  job.kind = named_by.empty()          ? JobKind::unnamed
             : named_by == "program"   ? (job.name == "(make)" ? JobKind::make : JobKind::builder)
             : job.name == kShellRow   ? JobKind::shell_call
             : named_by == "cargo"     ? JobKind::crate
             : named_by == "configure" ? JobKind::step
                                       : JobKind::target;
}

class Format1Reader : public Reader {
 public:
  explicit Format1Reader(Database database) : database_(std::move(database)) {
    read_run();
    read_health();
  }

  [[nodiscard]] const std::string& path() const override { return database_.path(); }
  [[nodiscard]] const Run& run() const override { return run_; }

  void check_names() override { check_all(); }

  void check_all() override {
    constexpr int64_t kLargestChecked = 32 << 20;
    if (database_.bytes() > kLargestChecked) return;
    Statement check(database_, "PRAGMA quick_check(1)");
    if (!check.step() || check.text() != "ok") throw database_.damaged("its pages do not fit together");
  }

  void for_each_image(ImageParts parts, const std::function<bool(Image&)>& visit) override {
    Image image;
    for (Statement row(database_, image_query(parts) + " ORDER BY id"); row.step();) {
      read_image(row, parts, image);
      if (!visit(image)) break;
    }
    database_.release_memory();
  }

  void for_each_job(const std::function<void(const Job&)>& visit) override {
    for (Statement row(database_, "SELECT id, name, dir, named_by FROM job ORDER BY id"); row.step();) {
      Job job{row.integer(), strings_[row.integer()], strings_[row.integer()]};
      classify(job, strings_[row.integer()]);
      visit(job);
    }
    database_.release_memory();
  }

  void for_each_package(const std::function<void(const Package&)>& visit) override {
    for (Statement row(database_, "SELECT id, name, named_by, start_ns, wait_status, partial FROM package");
         row.step();) {
      visit({row.integer(), std::string(row.text()), std::string(row.text()), time(row.integer()),
             narrow(row.maybe_integer()), row.integer() != 0});
    }
  }

  void for_each_blame(const std::function<void(const Blame&)>& visit) override {
    Blame blame;
    for (Statement row(database_,
                       "SELECT kind, job, package, tool, name, origin, misses, hits, sleeps, miss_ns, "
                       "hit_ns, slept_ns FROM blame");
         row.step();) {
      const int64_t kind = row.integer();
      if (kind < 0 || kind > static_cast<int64_t>(Blame::Kind::mount))
        throw database_.damaged("a lookup is of no known kind");
      blame.kind = static_cast<Blame::Kind>(kind);
      blame.job = row.integer();
      blame.package = row.integer();
      for (std::string* field : {&blame.tool, &blame.name, &blame.origin}) *field = strings_[row.integer()];
      blame.sums = {row.integer(),        row.integer(),        row.integer(),
                    Nanos(row.integer()), Nanos(row.integer()), Nanos(row.integer())};
      visit(blame);
    }
    database_.release_memory();
  }

  std::optional<Image> image(Id id) override {
    std::optional<Image> image;
    if (image_.find(id)) read_image(image_, ImageParts::all, image.emplace());
    return image;
  }

  std::optional<Compile> compile(Id id) override {
    if (!compile_.find(id)) return std::nullopt;
    const auto text = [&] { return std::string(compile_.text()); };
    return Compile{id, compile_.integer(), text(), text(), text(), text()};
  }

  std::optional<Program> program(Id id) override {
    if (!program_.find(id)) return std::nullopt;
    return Program{id, split_shell_line(program_.text()), static_cast<uint64_t>(program_.integer())};
  }

  Id last_id(FactKind kind) override {
    if (kind == FactKind::file) return 0;
    constexpr std::array kTables = {"image", "compile", "program"};
    return database_.integer(std::string("SELECT max(id) FROM ") + kTables.at(static_cast<size_t>(kind)));
  }

 private:
  [[nodiscard]] Nanos time(int64_t nanoseconds) const { return checked_time(database_, nanoseconds); }

  void read_run() {
    Statement row(
        database_,
        "SELECT host, kernel, series, cwd, source, detail, all_paths, command, rules_version, wall_ns, "
        "wait_status, finished, overhead_ns, segment, start_ns, offset_ns, cores FROM run");
    if (!row.step()) throw database_.damaged("it does not say what was run");
    for (std::string* field : {&run_.host, &run_.kernel, &run_.id, &run_.cwd}) *field = row.text();
    run_.source = static_cast<SourceKind>(checked_name(database_, kSourceNames, row.text()));
    run_.detail = static_cast<Detail>(checked_name(database_, kDetailNames, row.text()));
    run_.measured = measures_of(run_.source, run_.detail, row.integer() != 0);
    for (const Measure later : {Measure::queue_time, Measure::job_tree, Measure::files, Measure::mappings,
                                Measure::memory, Measure::oom_kills})
      run_.measured.remove(later);
    run_.command = split_shell_line(row.text());
    run_.rules_version = static_cast<int>(row.integer());
    run_.wall = time(row.integer());
    run_.wait_status = narrow(row.maybe_integer());
    run_.finished = row.integer() != 0;
    if (const auto overhead = row.maybe_integer()) run_.overhead = time(*overhead);
    run_.segment = row.integer();
    run_.start = checked_date(database_, row.integer());
    run_.offset = time(row.integer());
    run_.cores = static_cast<int>(row.integer());
  }

  void read_health() {
    for (Statement cost(database_, "SELECT name, ns FROM cost"); cost.step();) {
      const std::string_view name = cost.text();
      for (const auto& [known, field] : kCostFields) {
        if (known == name) run_.costs.*field = cost.real();
      }
    }
    for (Statement loss(database_, "SELECT reason, events FROM loss"); loss.step();) {
      const Loss kind = loss_with_reason(loss.text());
      run_.lost[kind] += loss.integer();
    }
    for (Statement warning(database_, "SELECT message FROM warning"); warning.step();) {
      const std::string text(warning.text());
      run_.warnings.push_back(text.starts_with("the hypervisor stole over 5%")
                                  ? Warning{Warning::Kind::stolen_time}
                                  : Warning{Warning::Kind::format_1_text, {}, {text}});
    }
  }

  void read_image(Statement& row, ImageParts parts, Image& image) {
    for (Id* id : {&image.id, &image.job, &image.compile, &image.package}) *id = row.integer();
    image.tool = strings_[row.integer()];
    image.start = time(row.integer());
    const auto end = row.maybe_integer();
    image.end = end ? std::optional(time(*end)) : std::nullopt;
    for (bool* mark : {&image.forked, &image.execed, &image.partial, &image.continued})
      *mark = row.integer() != 0;
    image.counters = {};
    Varints counters(database_, row.text());
    for (const Counter counter : kPackedCounters) {
      if (const auto number = static_cast<uint64_t>(counters.next()))
        image.counters.set(counter, static_cast<int64_t>(number - 1));
    }
    image.pid = static_cast<int>(row.integer());
    image.wait_status = narrow(row.maybe_integer());
    if (parts == ImageParts::sums) return;
    for (Id* id : {&image.parent, &image.program}) *id = row.integer();
    image.ppid = narrow(row.maybe_integer());
    image.cwd = strings_[row.integer()];
    image.calls.clear();
    for (Varints calls(database_, row.text()); !calls.empty();) {
      const Id name = calls.next();
      const Syscall*& call = calls_[name];
      if (call == nullptr) call = &syscall_named(strings_[name]);
      image.calls.push_back({call, calls.next(), calls.next(), Nanos(calls.next()), Nanos(calls.next())});
    }
  }

  Database database_;
  Run run_;
  Statement string_{database_, "SELECT value FROM string WHERE id = ?"};
  Statement image_{database_, image_query(ImageParts::all) + " WHERE id = ?"};
  Statement compile_{database_, "SELECT job, name, kind, output, compiler FROM compile WHERE id = ?"};
  Statement program_{database_, "SELECT command, command_hash FROM program WHERE id = ?"};
  StringCache strings_{[this](Id id) {
    if (!string_.find(id)) throw database_.damaged("a name is missing");
    return std::string(string_.text());
  }};
  std::unordered_map<Id, const Syscall*> calls_;
};

}  // namespace

std::unique_ptr<Reader> read_format_1(Database database) {
  return std::make_unique<Format1Reader>(std::move(database));
}

}  // namespace ktrace::store
