// The views whose rows are sums of images. Each says only which row an image is in, and what a row is called.
#include <map>

#include "analyze/compile_labels.h"
#include "analyze/views.h"
#include "model/metrics.h"

namespace ktrace {
namespace {

constexpr size_t kNoGroup = SIZE_MAX;
constexpr auto kUsualOrder = std::to_array<std::string_view>({"kernel_s", "system_s", "syscalls", "cpu_s"});

class Recipes {
 public:
  static constexpr auto kColumns = std::to_array<Column>(
      {{"name", Unit::text, true}, {"dir", Unit::text, true}, {"named_by"}, {"package"}});

  size_t group(Recording& recording, const Image& image) {
    const Job& job = recording.job(image.job);
    const auto [known, first_sight] = of_job_.try_emplace(&job);
    if (first_sight) {
      const auto [place, added] = places_.try_emplace({job.dir, job.name}, jobs_.size());
      known->second = place->second;
      if (added) jobs_.push_back(&job);
      // A row is only as sure of its name as its least sure line.
      if (doubt(job) > doubt(*jobs_[place->second])) jobs_[place->second] = &job;
    }
    return known->second;
  }

  [[nodiscard]] Row labels(size_t group) const {
    const Job& job = *jobs_[group];
    return {job.name, text_or_null(job.dir), text_or_null(job.named_by), std::string(kNoRow)};
  }

 private:
  static int doubt(const Job& job) {
    return job.named_by == "inferred" ? 2 : job.named_by == "fragment" ? 1 : 0;
  }

  std::unordered_map<const Job*, size_t> of_job_;
  std::map<std::pair<std::string, std::string>, size_t> places_;
  std::vector<const Job*> jobs_;
};

class Tools {
 public:
  static constexpr auto kColumns = std::to_array<Column>({{"name", Unit::text, true}});

  size_t group(Recording& /*recording*/, const Image& image) {
    const auto [place, added] = places_.try_emplace(image.tool, names_.size());
    if (added) names_.push_back(image.tool);
    return place->second;
  }

  [[nodiscard]] Row labels(size_t group) const { return {names_[group]}; }

 private:
  std::unordered_map<std::string, size_t> places_;
  std::vector<std::string> names_;
};

class Compiles {
 public:
  static constexpr auto kColumns = kCompileColumns;

  size_t group(Recording& recording, const Image& image) {
    if (image.compile == 0) return kNoGroup;
    const auto [place, added] = places_.try_emplace({&recording, image.compile}, compiles_.size());
    if (added) compiles_.push_back(place->first);
    return place->second;
  }

  [[nodiscard]] Row labels(size_t group) const {
    const auto [recording, id] = compiles_[group];
    const Compile compile = recording->compile(id);
    return compile_labels(compile, recording->job(compile.job));
  }

 private:
  std::map<std::pair<Recording*, Id>, size_t> places_;
  std::vector<std::pair<Recording*, Id>> compiles_;
};

class Processes {
 public:
  static constexpr auto kColumns = std::to_array<Column>({{"name", Unit::text, true},
                                                          {"pid", Unit::id, true},
                                                          {"ppid", Unit::id},
                                                          {"argv"},
                                                          {"recipe", Unit::text, true},
                                                          {"dir"},
                                                          {"exit_code", Unit::id},
                                                          {"signal", Unit::id}});

  size_t group(Recording& recording, const Image& image) {
    images_.emplace_back(&recording, image.id);
    return images_.size() - 1;
  }

  [[nodiscard]] Row labels(size_t group) const {
    const auto [recording, id] = images_[group];
    const Image image = recording->image(id);
    const Job& job = recording->job(image.job);
    const auto command = recording->command(image.program);
    return {image.tool,
            int64_t{image.pid},
            to_value<int64_t>(image.ppid),
            command && !command->argv.empty() ? Value(command->argv) : Value(),
            job.name,
            text_or_null(job.dir),
            exit_code_of(image.wait_status),
            signal_of(image.wait_status)};
  }

 private:
  std::vector<std::pair<Recording*, Id>> images_;
};

template <typename Grouping>
struct Sums {
  Recordings recordings;  // Kept open, since labels are read on demand.
  Grouping grouping;
  std::vector<Totals> groups;
  std::vector<size_t> order;
  Context context;

  void add_up(const Query& query) {
    Totals whole;
    Nanos offset{};  // Lays the recordings end to end, so that wall times add up.
    for (const auto& recording : recordings) {
      RecipeFilter filter(query, *recording);
      const Nanos wall = recording->run().wall;
      recording->for_each_image(false, [&](const Image& image) {
        for (const Counter ticks : {Counter::user_tick_ns, Counter::system_tick_ns}) {
          whole.counters.add(ticks, image.counters[ticks].value_or(0));
        }
        const size_t group = filter.passes(image.job) ? grouping.group(*recording, image) : kNoGroup;
        if (group == kNoGroup) return;
        if (group == groups.size()) groups.emplace_back();
        groups[group].add(image, offset + image.start, offset + std::min(image.end.value_or(wall), wall));
      });
      offset += wall;
    }
    context = context_of(whole, meta_of(recordings).recordings);
  }

  [[nodiscard]] Row with_metrics(Row row, const Totals& totals) const {
    for (const Metric& metric : metrics()) row.push_back(metric.of(totals, context));
    return row;
  }

  [[nodiscard]] Row sum_from(size_t first) const {
    Totals sum;
    for (const size_t group : std::span(order).subspan(first)) {
      sum.processes += groups[group].processes;
      sum.execs += groups[group].execs;
      sum.counters += groups[group].counters;
    }
    return with_metrics(Row(Grouping::kColumns.size()), sum);
  }
};

template <typename Grouping>
Table tabulate(const Recordings& recordings, const Query& query) {
  const auto sums = std::make_shared<Sums<Grouping>>();
  sums->recordings = recordings;
  sums->add_up(query);

  Table table{query.view,
              meta_of(recordings),
              {Grouping::kColumns.begin(), Grouping::kColumns.end()},
              sums->groups.size(),
              {},
              {}};
  for (const Metric& metric : metrics()) table.columns.push_back(metric.column);
  const auto cell = [&](size_t group, size_t column) {
    const size_t labels = Grouping::kColumns.size();
    return column < labels ? sums->grouping.labels(group)[column]
                           : metrics()[column - labels].of(sums->groups[group], sums->context);
  };
  sort_rows(table, query, kUsualOrder, cell, sums->order);
  table.row = [sums](size_t index) {
    const size_t group = sums->order[index];
    return sums->with_metrics(sums->grouping.labels(group), sums->groups[group]);
  };
  table.sum_from = [sums, wall = table.column("wall_s")](size_t first) {
    Row row = sums->sum_from(first);
    row[wall] = {};  // Rows overlap in time.
    return row;
  };
  return table;
}

}  // namespace

Table by_recipe(const Recordings& recordings, const Query& query) {
  return tabulate<Recipes>(recordings, query);
}
Table by_compile(const Recordings& recordings, const Query& query) {
  return tabulate<Compiles>(recordings, query);
}
Table by_tool(const Recordings& recordings, const Query& query) { return tabulate<Tools>(recordings, query); }
Table by_process(const Recordings& recordings, const Query& query) {
  return tabulate<Processes>(recordings, query);
}

}  // namespace ktrace
