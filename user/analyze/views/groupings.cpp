#include "analyze/views/groupings.h"

#include <map>
#include <unordered_map>

#include "analyze/compile_labels.h"

namespace ktrace::analyze {
namespace {

constexpr CostColumn kNameColumn = {{"name", Unit::text, true}, &RowName::name};

// These two add the package's name and its run, as columns and as labels.
std::vector<CostColumn> with_package(std::vector<CostColumn> columns) {
  columns.push_back({{.key = "package", .brief = true, .usual = kNoRow}, &RowName::package});
  columns.push_back({{"package_run"}});
  return columns;
}

RowLabels with_package(RowLabels labels, const store::Recording& recording, Id package) {
  labels.name.package = recording.package(package).name;
  labels.details.push_back(text_or_null(recording.package_run(package)));
  return labels;
}

class ByRecipe : public Grouping {
 public:
  [[nodiscard]] std::vector<CostColumn> columns() const override {
    return with_package(
        {kNameColumn, {{.key = "dir", .brief = true, .usual = "."}, &RowName::dir}, {{"named_by"}}});
  }

  size_t row_of(store::Recording& recording, const Image& image) override {
    if (std::exchange(recording_, &recording) != &recording) last_of_job_.assign(recording.jobs().size(), {});
    const Job& job = recording.job(image.job);
    LastRow& last = last_of_job_[static_cast<size_t>(job.id)];
    if (last.row == kNotInView || last.package != image.package)
      last = {image.package, find_or_add(recording, job, image.package)};
    return last.row;
  }

  void finish() override {
    last_of_job_ = std::vector<LastRow>();
    places_ = Places();
  }

  [[nodiscard]] RowLabels labels(size_t row) const override {
    const auto [recording, job, package] = rows_[row];
    return with_package({{.name = job->name, .dir = job->dir}, {text_or_null(job->named_by_key())}},
                        *recording, package);
  }

  [[nodiscard]] std::optional<bool> is_named(const store::Recording& recording,
                                             const Image& image) const override {
    return recording.job(image.job).is_named();
  }

 private:
  struct Recipe {
    const store::Recording* recording;
    const Job* job;
    Id package;
  };
  struct LastRow {
    Id package = 0;
    size_t row = kNotInView;
  };
  struct Key {
    const Package* package;
    std::string_view dir, name;

    bool operator==(const Key&) const = default;
  };
  struct KeyHash {
    size_t operator()(const Key& key) const {
      const std::hash<std::string_view> hash;
      return (hash(key.name) * 31 + hash(key.dir)) * 31 + static_cast<size_t>(key.package->id);
    }
  };
  using Places = std::unordered_map<Key, size_t, KeyHash>;

  static int doubt(const Job& job) {
    return job.named_by == NamedBy::inference ? 2 : job.named_by == NamedBy::fragment ? 1 : 0;
  }

  size_t find_or_add(const store::Recording& recording, const Job& job, Id package) {
    const auto [place, added] =
        places_.try_emplace({&recording.package(package), job.dir, job.name}, rows_.size());
    if (added) rows_.push_back({&recording, &job, package});
    // A row is only as sure of its name as its least sure line.
    if (doubt(job) > doubt(*rows_[place->second].job)) rows_[place->second].job = &job;
    return place->second;
  }

  const store::Recording* recording_ = nullptr;
  std::vector<LastRow>
      last_of_job_;  // By the id of a job of `recording_`. It saves most searches of `places_`.
  Places places_;
  std::vector<Recipe> rows_;
};

// What is in no package has a row for each host.
class ByPackage : public Grouping {
 public:
  [[nodiscard]] std::vector<CostColumn> columns() const override {
    return {kNameColumn,
            {{"host", Unit::text, true}},
            {{"start", Unit::text, true}},
            {{.key = "exit_code", .unit = Unit::id, .brief = true, .heading = "exit"}},
            {{"signal", Unit::id, true}},
            {{"named_by"}},
            {{"package_run"}}};
  }

  size_t row_of(store::Recording& recording, const Image& image) override {
    const Package* package = &recording.package(image.package);
    if (last_row_ < rows_.size() && rows_[last_row_] == PackageRun(&recording, package)) return last_row_;
    const auto [place, added] = places_.try_emplace({package, recording.run().host}, rows_.size());
    if (added) rows_.emplace_back(&recording, package);
    return last_row_ = place->second;
  }

  [[nodiscard]] RowLabels labels(size_t row) const override {
    const auto [recording, package] = rows_[row];
    return {{package->name},
            {recording->run().host,
             package->id != 0 ? Value(utc_text(recording->run().start + package->start)) : Value(),
             exit_code_of(package->wait_status), signal_of(package->wait_status),
             text_or_null(package->named_by), text_or_null(recording->package_run(package->id))}};
  }

  [[nodiscard]] std::optional<bool> is_named(const store::Recording& recording,
                                             const Image& image) const override {
    return recording.package(image.package).id != 0;
  }

 private:
  using PackageRun = std::pair<const store::Recording*, const Package*>;

  std::map<std::pair<const Package*, std::string_view>, size_t> places_;
  std::vector<PackageRun> rows_;
  size_t last_row_ = 0;
};

class ByTool : public Grouping {
 public:
  [[nodiscard]] std::vector<CostColumn> columns() const override { return {kNameColumn}; }

  size_t row_of(store::Recording& /*recording*/, const Image& image) override {
    const auto [place, added] = places_.try_emplace(image.tool, names_.size());
    if (added) names_.push_back(image.tool);
    return place->second;
  }

  [[nodiscard]] RowLabels labels(size_t row) const override { return {{names_[row]}}; }

 private:
  std::unordered_map<std::string, size_t> places_;
  std::vector<std::string> names_;
};

class ByCompile : public Grouping {
 public:
  [[nodiscard]] std::vector<CostColumn> columns() const override {
    return with_package({kCompileColumns.begin(), kCompileColumns.end()});
  }

  size_t row_of(store::Recording& recording, const Image& image) override {
    if (image.compile == 0) return kNotInView;
    if (std::exchange(recording_, &recording) != &recording) finish();
    const auto [place, added] = places_.try_emplace(image.compile, compiles_.size());
    if (added) compiles_.emplace_back(&recording, image.compile, image.package);
    return place->second;
  }

  void finish() override { places_ = std::unordered_map<Id, size_t>(); }

  [[nodiscard]] RowLabels labels(size_t row) const override {
    const auto [recording, id, package] = compiles_[row];
    const Compile compile = recording->compile(id);
    return with_package(compile_labels(compile, recording->job(compile.job)), *recording, package);
  }

 private:
  const store::Recording* recording_ = nullptr;
  std::unordered_map<Id, size_t> places_;  // By the id of a compile of `recording_`.
  std::vector<std::tuple<store::Recording*, Id, Id>> compiles_;
};

class ByProcess : public Grouping {
 public:
  [[nodiscard]] std::vector<CostColumn> columns() const override {
    return with_package({kNameColumn,
                         {{"pid", Unit::id, true}},
                         {{"ppid", Unit::id}},
                         {{"argv"}},
                         {{"recipe", Unit::text, true}, &RowName::recipe},
                         {{"dir"}, &RowName::dir},
                         {{"exit_code", Unit::id}},
                         {{"signal", Unit::id}}});
  }

  size_t row_of(store::Recording& recording, const Image& image) override {
    images_.emplace_back(&recording, image.id);
    return images_.size() - 1;
  }

  [[nodiscard]] RowLabels labels(size_t row) const override {
    const auto [recording, id] = images_[row];
    const Image image = recording->image(id);
    const Job& job = recording->job(image.job);
    auto command = recording->program(image.program);
    RowLabels labels{{.name = image.tool, .recipe = job.name, .dir = job.dir, .names_program = true},
                     {int64_t{image.pid}, to_value<int64_t>(image.ppid), Value(),
                      exit_code_of(image.wait_status), signal_of(image.wait_status)}};
    if (command && !command->argv.empty()) labels.details[2] = std::move(command->argv);
    return with_package(std::move(labels), *recording, image.package);
  }

 private:
  std::vector<std::pair<store::Recording*, Id>> images_;
};

}  // namespace

std::unique_ptr<Grouping> group_by_recipe() { return std::make_unique<ByRecipe>(); }
std::unique_ptr<Grouping> group_by_package() { return std::make_unique<ByPackage>(); }
std::unique_ptr<Grouping> group_by_compile() { return std::make_unique<ByCompile>(); }
std::unique_ptr<Grouping> group_by_tool() { return std::make_unique<ByTool>(); }
std::unique_ptr<Grouping> group_by_process() { return std::make_unique<ByProcess>(); }

}  // namespace ktrace::analyze
