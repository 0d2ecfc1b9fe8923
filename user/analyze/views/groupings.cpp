#include "analyze/views/groupings.h"

#include <map>
#include <unordered_map>

#include "analyze/compile_labels.h"
#include "analyze/graph/graph_cache.h"
#include "model/recipe_ending.h"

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

// These two add how the row ended, and then the package.
std::vector<CostColumn> with_ending(std::vector<CostColumn> columns) {
  columns.push_back({{"exit_code", Unit::id}});
  columns.push_back({{"signal", Unit::id}});
  return with_package(std::move(columns));
}

RowLabels with_ending(RowLabels labels, std::optional<int> wait_status, const store::Recording& recording,
                      Id package) {
  labels.details.push_back(exit_code_of(wait_status));
  labels.details.push_back(signal_of(wait_status));
  return with_package(std::move(labels), recording, package);
}

class ByRecipe : public Grouping {
 public:
  explicit ByRecipe(const ViewInput& input) : recordings_(input.recordings), graphs_(input.graphs) {}

  [[nodiscard]] std::vector<CostColumn> columns() const override {
    return with_ending({kNameColumn,
                        {{.key = "dir", .brief = true, .usual = "."}, &RowName::dir},
                        {{"named_by"}},
                        {{"after"}},
                        {{"after_edge"}},
                        {{"peak_memory_bytes", Unit::bytes}}});
  }

  size_t row_of(store::Recording& recording, const Image& image) override {
    if (std::exchange(recording_, &recording) != &recording) begin_recording();
    const Job& job = recording.job(image.job);
    LastRow& last = last_of_job_[static_cast<size_t>(job.id)];
    if (last.row == kNotInView || last.package != image.package)
      last = {image.package, find_or_add(recording, job, image.package)};
    Recipe& recipe = rows_[last.row];
    const bool first = !std::exchange(recipe.seen, true);
    recipe.ending.add(job, image);
    if (graph_ != nullptr && !image.sum) add_node(recipe, graph_->nodes[graph_->node_of(image.job)], first);
    return last.row;
  }

  void finish() override {
    last_of_job_ = std::vector<LastRow>();
    places_ = Places();
  }

  [[nodiscard]] RowLabels labels(size_t row) const override {
    const Recipe& recipe = rows_[row];
    const Job* after = recipe.after;
    return with_ending(
        {{.name = recipe.job->name, .dir = recipe.job->dir},
         {text_or_null(recipe.job->named_by_key()), text_or_null(after != nullptr ? after->name : ""),
          text_or_null(after != nullptr ? name_of(recipe.edge) : ""),
          recipe.peak_bytes > 0 ? Value(recipe.peak_bytes) : Value()}},
        recipe.ending.wait_status(), *recipe.recording, recipe.package);
  }

  [[nodiscard]] std::optional<bool> is_named(const store::Recording& recording,
                                             const Image& image) const override {
    return image.job != kThinnedJob ? std::optional(recording.job(image.job).is_named()) : std::nullopt;
  }

 private:
  struct Recipe {
    const store::Recording* recording;
    const Job* job;
    Id package;
    RecipeEnding ending{};
    const Job* after = nullptr;
    int64_t peak_bytes = 0;
    EdgeKind edge{};
    bool seen = false;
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

  void begin_recording() {
    last_of_job_.assign(recording_->jobs().size(), {});
    const auto& recording =
        *std::ranges::find(recordings_, recording_, &std::shared_ptr<store::Recording>::get);
    graph_ = graphs_ && recording->run().measured.has(Measure::job_tree) ? &graphs_->of(recording) : nullptr;
  }

  // Of a recipe that ran more than once, `after` is that of its first run.
  void add_node(Recipe& recipe, const Node& node, bool first) const {
    recipe.peak_bytes = std::max(recipe.peak_bytes, node.peak_bytes);
    if (!first || node.after.from == kNoNode) return;
    recipe.after = graph_->nodes[node.after.from].job;
    recipe.edge = node.after.kind;
  }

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

  store::Recordings recordings_;
  std::shared_ptr<GraphCache> graphs_;
  const Graph* graph_ = nullptr;  // Of `recording_`, if it has one.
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

  [[nodiscard]] bool is_of_runs() const override { return true; }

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
    return with_ending({kCompileColumns.begin(), kCompileColumns.end()});
  }

  size_t row_of(store::Recording& recording, const Image& image) override {
    if (image.compile == 0) return kNotInView;
    if (std::exchange(recording_, &recording) != &recording) finish();
    const auto [place, added] = places_.try_emplace(image.compile, compiles_.size());
    if (added) compiles_.push_back({&recording, image.compile, image.package, image.pid, {}});
    if (Invocation& invocation = compiles_[place->second]; invocation.pid == image.pid)
      invocation.wait_status = image.wait_status;
    return place->second;
  }

  void finish() override { places_ = std::unordered_map<Id, size_t>(); }

  [[nodiscard]] RowLabels labels(size_t row) const override {
    const auto [recording, id, package, pid, wait_status] = compiles_[row];
    const Compile compile = recording->compile(id);
    return with_ending(compile_labels(compile, recording->job(compile.job)), wait_status, *recording,
                       package);
  }

 private:
  struct Invocation {
    store::Recording* recording;
    Id id, package;
    int pid;  // Of its first process.
    std::optional<int> wait_status;
  };

  const store::Recording* recording_ = nullptr;
  std::unordered_map<Id, size_t> places_;  // By the id of a compile of `recording_`.
  std::vector<Invocation> compiles_;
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
    if (image.sum && thinned_row_ != kNotInView) return thinned_row_;
    if (image.sum) thinned_row_ = images_.size();
    images_.emplace_back(&recording, image.id);
    return images_.size() - 1;
  }

  [[nodiscard]] RowLabels labels(size_t row) const override {
    if (row == thinned_row_) return {{std::string(kThinnedRow)}, Row(columns().size())};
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
  size_t thinned_row_ = kNotInView;
};

}  // namespace

std::unique_ptr<Grouping> group_by_recipe(const ViewInput& input) {
  return std::make_unique<ByRecipe>(input);
}
std::unique_ptr<Grouping> group_by_package() { return std::make_unique<ByPackage>(); }
std::unique_ptr<Grouping> group_by_compile() { return std::make_unique<ByCompile>(); }
std::unique_ptr<Grouping> group_by_tool() { return std::make_unique<ByTool>(); }
std::unique_ptr<Grouping> group_by_process() { return std::make_unique<ByProcess>(); }

}  // namespace ktrace::analyze
