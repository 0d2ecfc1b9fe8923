// The views whose rows are sums of images. Each says only which row an image is in, and what a row is called.
#include <algorithm>
#include <map>

#include "analyze/compile_labels.h"
#include "analyze/meta.h"
#include "analyze/sorting.h"
#include "analyze/views.h"
#include "model/metrics.h"

namespace ktrace::analyze {
namespace {

constexpr size_t kNoGroup = SIZE_MAX;
constexpr auto kImageOrder = std::to_array<std::string_view>({"kernel_s", "system_s", "syscalls", "cpu_s"});

// The package's name and its run, as columns and as cells.
template <size_t N>
constexpr std::array<Column, N + 2> with_package(const std::array<Column, N>& own) {
  std::array<Column, N + 2> all{};
  std::copy(own.begin(), own.end(), all.begin());
  all[N] = {.key = "package", .brief = true, .usual = kNoRow};
  all[N + 1] = {"package_run"};
  return all;
}

Row with_package(Row row, const store::Recording& recording, Id package) {
  row.emplace_back(recording.package(package).name);
  row.push_back(text_or_null(recording.package_run(package)));
  return row;
}

class Recipes {
 public:
  static constexpr auto kColumns = with_package(std::to_array<Column>(
      {{"name", Unit::text, true}, {.key = "dir", .brief = true, .usual = "."}, {"named_by"}}));

  static bool is_named(const store::Recording& recording, const Image& image) {
    return recording.job(image.job).is_named();
  }

  size_t group(store::Recording& recording, const Image& image) {
    const Job& job = recording.job(image.job);
    const auto [known, first_sight] = of_job_.try_emplace({&job, image.package});
    if (first_sight) {
      const auto [place, added] =
          places_.try_emplace({&recording.package(image.package), job.dir, job.name}, rows_.size());
      known->second = place->second;
      if (added) rows_.push_back({&recording, &job, image.package});
      // A row is only as sure of its name as its least sure line.
      if (doubt(job) > doubt(*rows_[place->second].job)) rows_[place->second].job = &job;
    }
    return known->second;
  }

  [[nodiscard]] Row labels(size_t group) const {
    const auto [recording, job, package] = rows_[group];
    return with_package({job->name, text_or_null(job->dir), text_or_null(job->named_by_key())}, *recording,
                        package);
  }

 private:
  static int doubt(const Job& job) {
    return job.named_by == NamedBy::inference ? 2 : job.named_by == NamedBy::fragment ? 1 : 0;
  }

  struct Named {
    const store::Recording* recording;
    const Job* job;
    Id package;
  };

  std::map<std::pair<const Job*, Id>, size_t> of_job_;
  std::map<std::tuple<const Package*, std::string_view, std::string_view>, size_t> places_;
  std::vector<Named> rows_;
};

// What is in no package has a row for each host.
class Packages {
 public:
  static constexpr auto kColumns =
      std::to_array<Column>({{"name", Unit::text, true},
                             {"host", Unit::text, true},
                             {"start", Unit::text, true},
                             {.key = "exit_code", .unit = Unit::id, .brief = true, .heading = "exit"},
                             {"signal", Unit::id, true},
                             {"named_by"},
                             {"package_run"}});

  static bool is_named(const store::Recording& recording, const Image& image) {
    return recording.package(image.package).id != 0;
  }

  size_t group(store::Recording& recording, const Image& image) {
    const Package* package = &recording.package(image.package);
    const auto [place, added] = places_.try_emplace({package, recording.run().host}, rows_.size());
    if (added) rows_.emplace_back(&recording, package);
    return place->second;
  }

  [[nodiscard]] Row labels(size_t group) const {
    const auto [recording, package] = rows_[group];
    return {package->name,
            recording->run().host,
            package->id != 0 ? Value(utc_text(recording->run().start + package->start)) : Value(),
            exit_code_of(package->wait_status),
            signal_of(package->wait_status),
            text_or_null(package->named_by),
            text_or_null(recording->package_run(package->id))};
  }

 private:
  std::map<std::pair<const Package*, std::string_view>, size_t> places_;
  std::vector<std::pair<const store::Recording*, const Package*>> rows_;
};

class Tools {
 public:
  static constexpr auto kColumns = std::to_array<Column>({{"name", Unit::text, true}});

  size_t group(store::Recording& /*recording*/, const Image& image) {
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
  static constexpr auto kColumns = with_package(kCompileColumns);

  size_t group(store::Recording& recording, const Image& image) {
    if (image.compile == 0) return kNoGroup;
    const auto [place, added] = places_.try_emplace({&recording, image.compile}, compiles_.size());
    if (added) compiles_.emplace_back(&recording, image.compile, image.package);
    return place->second;
  }

  [[nodiscard]] Row labels(size_t group) const {
    const auto [recording, id, package] = compiles_[group];
    const Compile compile = recording->compile(id);
    return with_package(compile_labels(compile, recording->job(compile.job)), *recording, package);
  }

 private:
  std::map<std::pair<store::Recording*, Id>, size_t> places_;
  std::vector<std::tuple<store::Recording*, Id, Id>> compiles_;
};

class Processes {
 public:
  static constexpr auto kColumns = with_package(std::to_array<Column>({{"name", Unit::text, true},
                                                                       {"pid", Unit::id, true},
                                                                       {"ppid", Unit::id},
                                                                       {"argv"},
                                                                       {"recipe", Unit::text, true},
                                                                       {"dir"},
                                                                       {"exit_code", Unit::id},
                                                                       {"signal", Unit::id}}));

  size_t group(store::Recording& recording, const Image& image) {
    images_.emplace_back(&recording, image.id);
    return images_.size() - 1;
  }

  [[nodiscard]] Row labels(size_t group) const {
    const auto [recording, id] = images_[group];
    const Image image = recording->image(id);
    const Job& job = recording->job(image.job);
    const auto command = recording->program(image.program);
    return with_package(
        {image.tool, int64_t{image.pid}, to_value<int64_t>(image.ppid),
         command && !command->argv.empty() ? Value(command->argv) : Value(), job.name, text_or_null(job.dir),
         exit_code_of(image.wait_status), signal_of(image.wait_status)},
        *recording, image.package);
  }

 private:
  std::vector<std::pair<store::Recording*, Id>> images_;
};

template <typename Grouping>
struct Sums {
  store::Recordings recordings;  // Kept open, since labels are read on demand.
  Grouping grouping;
  std::vector<Totals> groups;
  std::vector<size_t> order;
  Context context;
  int64_t cpu_ns = 0, named_cpu_ns = 0;

  void add_up(const Query& query) {
    Totals whole;
    Nanos offset{};  // Lays the recordings end to end, so that wall times add up.
    for (const auto& recording : recordings) {
      Filter filter(query, *recording);
      const Nanos wall = recording->run().wall;
      recording->for_each_image(store::ImageParts::sums, [&](const Image& image) {
        for (const Counter ticks : {Counter::user_tick_ns, Counter::system_tick_ns}) {
          whole.counters.add(ticks, image.counters[ticks].value_or(0));
        }
        const size_t group = filter.passes(image) ? grouping.group(*recording, image) : kNoGroup;
        if (group == kNoGroup) return;
        if (group == groups.size()) groups.emplace_back();
        if constexpr (requires { Grouping::is_named; }) {
          const int64_t cpu = image.counters[Counter::run_ns].value_or(0);
          cpu_ns += cpu;
          named_cpu_ns += Grouping::is_named(*recording, image) ? cpu : 0;
        }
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
    for (const size_t group : std::span(order).subspan(first)) sum += groups[group];
    return with_metrics(Row(Grouping::kColumns.size()), sum);
  }
};

template <typename Grouping>
Table tabulate(const store::Recordings& recordings, const Query& query) {
  const auto sums = std::make_shared<Sums<Grouping>>();
  sums->recordings = recordings;
  sums->add_up(query);

  Table table{query.view,
              meta_of(recordings),
              {Grouping::kColumns.begin(), Grouping::kColumns.end()},
              sums->groups.size(),
              {},
              {}};
  if (sums->cpu_ns > 0)
    table.meta.named_share = static_cast<double>(sums->named_cpu_ns) / static_cast<double>(sums->cpu_ns);
  for (const Metric& metric : metrics()) table.columns.push_back(metric.column);
  const auto cell = [&](size_t group, size_t column) {
    const size_t labels = Grouping::kColumns.size();
    return column < labels ? sums->grouping.labels(group)[column]
                           : metrics()[column - labels].of(sums->groups[group], sums->context);
  };
  sort_rows(table, query, kImageOrder, cell, sums->order);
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

Table by_recipe(const store::Recordings& recordings, const Query& query) {
  return tabulate<Recipes>(recordings, query);
}
Table by_package(const store::Recordings& recordings, const Query& query) {
  return tabulate<Packages>(recordings, query);
}
Table by_compile(const store::Recordings& recordings, const Query& query) {
  return tabulate<Compiles>(recordings, query);
}
Table by_tool(const store::Recordings& recordings, const Query& query) {
  return tabulate<Tools>(recordings, query);
}
Table by_process(const store::Recordings& recordings, const Query& query) {
  return tabulate<Processes>(recordings, query);
}

}  // namespace ktrace::analyze
